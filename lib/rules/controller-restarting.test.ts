import { controllerRestartingCases } from '@/tests/cases/controller-restarting';
import { runInMemory } from '@/tests/support/cases';

runInMemory(controllerRestartingCases);
