import { policyFailingCases } from '@/tests/cases/policy-failing';
import { runInMemory } from '@/tests/support/cases';

runInMemory(policyFailingCases);
