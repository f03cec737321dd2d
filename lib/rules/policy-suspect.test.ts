import { policySuspectCases } from '@/tests/cases/policy-wiring';
import { runInMemory } from '@/tests/support/cases';

runInMemory(policySuspectCases);
