import { helmReleaseStuckCases } from '@/tests/cases/helm-release-stuck';
import { runInMemory } from '@/tests/support/cases';

runInMemory(helmReleaseStuckCases);
