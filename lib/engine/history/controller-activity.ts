import type { ControllerMemory } from '@/lib/analysis/memory';
import type { Controller } from '@/lib/model/controller-objects';
import type { ControllerName } from '@/lib/model/kinds';
import { idOf } from '@/lib/model/objects';
import { TrackedMap } from '@/lib/model/tracking/tracked-map';

/**
 * Records when each controller was last active, unavailable or removed. This is kept only in memory, because
 * it is reliable only if the current process observed it.
 */
export class ControllerActivity {
  readonly controllers = new TrackedMap<ControllerName, ControllerMemory>();
  readonly unavailableSince = new TrackedMap<string, number>();
  private readonly available = new Set<string>();

  saw(controller: Controller, at: number): void {
    const id = idOf(controller);
    if (controller.availableReplicas > 0) {
      this.available.add(id);
      this.unavailableSince.delete(id);
    } else if (this.available.delete(id)) {
      this.unavailableSince.set(id, at);
    }
  }

  removed(controller: Controller, at: number): void {
    this.available.delete(idOf(controller));
    this.unavailableSince.delete(idOf(controller));
    this.controllers.set(controller.controller, { removedAt: at, activeAt: null });
  }

  sawWork(name: ControllerName, at: number): void {
    this.controllers.set(name, {
      removedAt: this.controllers.get(name)?.removedAt ?? null,
      activeAt: at,
    });
  }
}
