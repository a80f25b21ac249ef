// The program that a watchdog turns into when its supervisor dies.
import { ProcessTree } from './tree.ts';

const [mark] = process.argv.slice(2);
if (mark) await new ProcessTree(mark).kill();
