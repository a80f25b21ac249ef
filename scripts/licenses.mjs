// The licences of what the bundles carry. Vite lists the web app's scripts itself, but not what its styles import.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const RULE = `\n\n${'-'.repeat(80)}\n\n`;

/** Libraries that another has built into itself without their licence. */
const CARRIED = {
  unpdf:
    'It carries PDF.js, Copyright Mozilla Foundation, under the Apache License 2.0, whose text is in this file ' +
    'and at https://www.apache.org/licenses/LICENSE-2.0',
};

/** `paths` are files or folders from `root`. Those that are not in a package are passed over. */
export function licensesOf(root, paths) {
  const folders = new Set(
    paths.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );

  // A package may carry copies of others with no manifest, which its own licence file covers.
  return [...folders]
    .sort()
    .map((folder) => join(root, folder))
    .filter((folder) => existsSync(join(folder, 'package.json')))
    .map(licenseOf)
    .join(RULE);
}

function licenseOf(folder) {
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const readAll = (pattern) =>
    readdirSync(folder)
      .filter((name) => pattern.test(name))
      .map(read);
  const { name, version, license } = JSON.parse(read('package.json'));

  const files = readAll(/^(licen[sc]e|notice)/i);
  const inReadme = () => readAll(/^readme/i).flatMap((text) => text.match(/^#+ *licen[sc]e[\s\S]*/im) ?? []);
  const texts = files.length > 0 ? files : inReadme();

  return [`${name} ${version} (${license})`, ...texts, CARRIED[name]].filter(Boolean).join('\n\n');
}
