import { memoryGrowthCases } from '@/tests/cases/leaks';
import { runInMemory } from '@/tests/support/cases';

runInMemory(memoryGrowthCases);
