import { cpuThrottledCases } from '@/tests/cases/cpu-throttled';
import { runInMemory } from '@/tests/support/cases';

runInMemory(cpuThrottledCases);
