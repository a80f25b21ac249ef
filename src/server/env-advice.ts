import type { Failure, Target } from '../harness/contract.ts';
import type { Variables } from './env-file.ts';

const CREDENTIAL = /(KEY|TOKEN|SECRET|PASSWORD|_URL)$/;
const NAMED_VARIABLE = /\b([A-Z]+)(?:_[A-Z]+)*_(?:KEY|TOKEN|URL)\b/g;

/** What in `.env` does not do what it seems to. Overriding a mere setting is an ordinary thing to do. */
export function envWarnings(variables: Variables): string[] {
  const ofLines = variables.names().flatMap((name) => warningsOn(variables, name));
  if (!variables.problem) return ofLines;

  return [
    `${variables.problem} Until it can be read, its earlier values stay in use, and a restart would fail.`,
    ...ofLines,
  ];
}

/** Says where the variables of a refused sign-in came from, since editing `.env` mends only those from `.env`. */
export function adviceOnSignIn(variables: Variables, { name }: Target, { message }: Failure): string[] {
  const named = [...message.matchAll(NAMED_VARIABLE)];
  // A key is also refused when it is sent to another provider's address, or when a token goes before it.
  const vendors = [name.split('-')[0]?.toUpperCase(), ...named.map(([, vendor]) => vendor)];
  const related = variables.names().filter((other) => vendors.includes(other.split('_')[0]));

  const advice = [
    ...related.flatMap((other) => warningsOn(variables, other)),
    ...named.flatMap(([variable]) => describeSource(variables, variable, message) ?? []),
  ];
  return [...new Set(advice)];
}

function warningsOn(variables: Variables, name: string): string[] {
  const line = variables.lineOf(name);
  if (!variables.own[name] && line?.problem) return [line.problem];
  if (!CREDENTIAL.test(name)) return [];

  return (variables.own[name] ? [name] : (line?.uses ?? []))
    .filter((used) => variables.isOverridden(used))
    .map(
      (used) =>
        `${used} is set in the environment that Retinue was started in, which goes before the different value in .env. ${unsetting(used)}`,
    );
}

function describeSource(variables: Variables, name: string, message: string): string | undefined {
  if (warningsOn(variables, name).length > 0) return undefined;
  if (!variables.current()[name]) return message.includes('.env') ? undefined : `Set ${name} in .env.`;

  const fromOutside = [name, ...(variables.lineOf(name)?.uses ?? [])].find((used) => variables.own[used]);
  return fromOutside
    ? `${fromOutside} comes from the environment that Retinue was started in, which goes before .env. Correct it there and restart, or put it in .env. ${unsetting(fromOutside)}`
    : `${name} comes from .env. Correct it there: no restart is needed.`;
}

function unsetting(name: string): string {
  return `To use .env, run "unset ${name}" in that shell, or take it out of the service's settings, and start Retinue again.`;
}
