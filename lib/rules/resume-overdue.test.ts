import { overdueCases } from '@/tests/cases/holds';
import { runInMemory } from '@/tests/support/cases';

runInMemory(overdueCases);
