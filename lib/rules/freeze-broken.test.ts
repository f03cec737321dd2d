import { freezeBrokenCases } from '@/tests/cases/freeze-broken';
import { runInMemory } from '@/tests/support/cases';

runInMemory(freezeBrokenCases);
