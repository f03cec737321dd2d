import { describe } from 'vitest';
import { countLeakCases, lookAlikeCases } from '@/tests/cases/leaks';
import { runInMemory } from '@/tests/support/cases';

describe('goroutines and descriptors', () => runInMemory(countLeakCases));
describe('what only looks like a leak', () => runInMemory(lookAlikeCases));
