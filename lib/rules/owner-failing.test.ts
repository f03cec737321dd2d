import { ownerFailingCases } from '@/tests/cases/automation-wiring';
import { runInMemory } from '@/tests/support/cases';

runInMemory(ownerFailingCases);
