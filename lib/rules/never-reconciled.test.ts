import { neverReconciledCases } from '@/tests/cases/never-reconciled';
import { runInMemory } from '@/tests/support/cases';

runInMemory(neverReconciledCases);
