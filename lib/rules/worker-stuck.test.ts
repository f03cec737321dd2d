import { workerStuckCases } from '@/tests/cases/worker-stuck';
import { runInMemory } from '@/tests/support/cases';

runInMemory(workerStuckCases);
