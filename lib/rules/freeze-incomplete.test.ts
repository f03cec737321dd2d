import { freezeCases } from '@/tests/cases/holds';
import { runInMemory } from '@/tests/support/cases';

runInMemory(freezeCases);
