import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pastNpmShim } from '../../src/process/npm-shim.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

function started(...lines: string[]) {
  const dir = scratch();
  writeFiles(dir, { 'tool.CMD': ['@ECHO off', 'CALL :find_dp0', ...lines, ''].join('\r\n') });
  return { dir, ...pastNpmShim({ command: join(dir, 'tool.CMD'), args: ['a & b'] }) };
}

test("the script behind npm's shim is started by Node, with its arguments untouched", () => {
  const { dir, command, args } = started(
    'IF EXIST "%dp0%\\node.exe" (',
    '  SET "_prog=%dp0%\\node.exe"',
    ') ELSE (',
    '  SET "_prog=node"',
    ')',
    'endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\\node_modules\\@a\\tool\\cli.js" %*',
  );
  expect([command, ...args]).toEqual([process.execPath, join(dir, 'node_modules/@a/tool/cli.js'), 'a & b']);
});

test('a compiled program behind a shim is started itself', () => {
  const { dir, command, args } = started('"%dp0%\\node_modules\\tool\\tool.exe"   %*');
  expect([command, ...args]).toEqual([join(dir, 'node_modules/tool/tool.exe'), 'a & b']);
});

test('any other batch file is left as it is', () => {
  const { dir, command } = started('echo %*');
  expect(command).toBe(join(dir, 'tool.CMD'));
});
