import { suspendedCases } from '@/tests/cases/suspended';
import { runInMemory } from '@/tests/support/cases';

runInMemory(suspendedCases);
