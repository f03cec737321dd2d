import { failedReleaseHeldCases } from '@/tests/cases/failed-release-held';
import { runInMemory } from '@/tests/support/cases';

runInMemory(failedReleaseHeldCases);
