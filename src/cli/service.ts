import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { Fault } from '../base/errors.ts';
import { NETWORK_VARIABLES } from '../base/outbound.ts';
import { packagePath } from '../base/package.ts';
import { findProgram } from '../process/find-program.ts';
import { dataDirOf } from '../server/paths.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { complain, say } from './terminal.ts';

interface Service {
  name: string;
  dir: string;
  command: string[];
  /** A service manager's own PATH would find none of the harnesses, and it knows of no proxy. */
  variables: [name: string, value: string][];
  /** Those that hold a password, which has no place in a unit that others can read. */
  withheld: string[];
  /** A worker finishes its turns first, which can take as long as they do. */
  stopSeconds: number;
}

export function addService(program: Command): void {
  addCommand(program, 'service', 'print a systemd or launchd unit that keeps this project running', [
    'retinue service > ~/.config/systemd/user/retinue.service',
    'retinue service --for launchd > ~/Library/LaunchAgents/retinue.plist',
  ])
    .addOption(
      new Option('--for <manager>', 'the service manager')
        .choices(['systemd', 'launchd'])
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .option('--worker', 'run a worker instead of the server')
    .action((options: ProjectOptions & { for: string; worker?: boolean }) => {
      const service = serviceOf(resolve(options.dir), options.worker ?? false);
      const { name } = service;

      if (options.for === 'systemd') {
        say(systemdUnit(service));
        complain(
          `Save it as ~/.config/systemd/user/${name}.service, and run:\n  systemctl --user enable --now ${name}\n  loginctl enable-linger`,
          'dim',
        );
      } else {
        say(launchdPlist(service));
        complain(
          `Save it as ~/Library/LaunchAgents/${name}.plist, and run:\n  launchctl bootstrap gui/$UID ~/Library/LaunchAgents/${name}.plist`,
          'dim',
        );
      }
      for (const variable of service.withheld) {
        complain(`${variable} holds a password, so the unit leaves it out. Put it in the project's .env.`);
      }
      complain(
        "The service gets no other variable of this shell. Put your keys in the project's .env, and any flags there too, as RETINUE_* variables.",
        'dim',
      );
    });
}

function serviceOf(dir: string, isWorker: boolean): Service {
  const path = [...new Set(process.env.PATH?.split(delimiter))]
    .filter((folder) => isAbsolute(folder))
    .join(delimiter);
  const network = NETWORK_VARIABLES.flatMap((name): Service['variables'] => {
    const value = process.env[name];
    return value ? [[name, /PROXY$/i.test(name) ? value : resolve(value)]] : [];
  });
  const withheld = network
    .filter(([name, value]) => /PROXY$/i.test(name) && value.includes('@'))
    .map(([name]) => name);
  const variables: Service['variables'] = [
    ['PATH', path],
    ...network.filter(([name]) => !withheld.includes(name)),
  ];

  if (/\p{Cc}/u.test(dir + variables.join())) {
    throw new Fault(
      'invalid',
      'invalid_option',
      'The project folder, the PATH or a variable for proxies has a control character, which a unit cannot hold. Rename it.',
    );
  }

  const args = isWorker ? ['worker'] : ['start', '--no-ui'];
  const command = [lastingNode(), packagePath('dist/cli.js'), ...args, '--dir', dir];
  return {
    name: isWorker ? 'retinue-worker' : 'retinue',
    dir,
    command,
    variables,
    withheld,
    stopSeconds: isWorker ? 1800 : 30,
  };
}

/** Homebrew and Snap delete a version's folder after an upgrade, and move the link on the PATH to the next. */
function lastingNode(): string {
  const { execPath, env } = process;
  return (/\/(?:Cellar|snap)\//.test(execPath) && findProgram('node', env)) || execPath;
}

function systemdUnit({ name, command, variables, stopSeconds }: Service): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;

  return `[Unit]
Description=${name}
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map((word) => quoted(word).replaceAll('$', '$$$$')).join(' ')}
${variables.map((variable) => `Environment=${quoted(variable.join('='))}`).join('\n')}
Restart=always
RestartSec=5
# Only Retinue is asked to stop: it ends its harnesses itself, and so spends no attempt.
KillMode=mixed
TimeoutStopSec=${stopSeconds}
# A harness that runs out of memory fails its own attempt, not the service.
OOMPolicy=continue

[Install]
WantedBy=default.target`;
}

function launchdPlist({ name, dir, command, variables, stopSeconds }: Service): string {
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;

  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join('\n    ')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>${variables.map(([key, value]) => `<key>${key}</key>${string(value)}`).join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>${stopSeconds}</integer>
  <key>StandardErrorPath</key>${string(join(dataDirOf(dir), 'logs', 'launchd.log'))}
</dict>
</plist>`;
}
