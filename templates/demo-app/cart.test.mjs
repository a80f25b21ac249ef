import assert from 'node:assert';
import { total } from './cart.mjs';

assert.equal(total([{ price: 4, quantity: 3 }]), 12);
