import { z } from 'zod';
import { publicSchema, timeSchema } from '@/lib/features/api-schemas';
import { STATE_ORDER } from '@/lib/features/apps/app-states';
import { readFiltered } from '@/lib/features/fleet-filter';
import { slicePage, pagingQuery } from '@/lib/features/query';
import { canonicalImage } from '@/lib/model/hosts';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { toVersionCell, listServiceEnvironments, listServices, type VersionCell } from './services';

/** A public document: fields may be added, never renamed or removed. */
export type Versions = {
  environments: string[];
  total: number;
  items: { image: string; owner: string | null; cells: VersionCell[] }[];
};

const versionsSchema = publicSchema<Versions>('Versions')(
  z.object({
    environments: z.array(z.string()).describe('In promotion order'),
    total: z.number(),
    items: z.array(
      z.object({
        image: z.string(),
        owner: z.string().nullable(),
        cells: z
          .array(
            z.object({
              environment: z.string(),
              running: z.array(z.string()),
              selected: z.string().nullable(),
              since: timeSchema.nullable(),
              state: z.enum(STATE_ORDER),
            }),
          )
          .describe('One for each environment that has it'),
      }),
    ),
  }),
);

export const getVersions = readFiltered({
  name: 'getVersions',
  path: '/api/v1/versions',
  summary: 'The tag that runs in each environment, by image',
  input: pagingQuery.extend({
    image: z.string().optional().describe('An image, or the end of its name'),
  }),
  output: versionsSchema,
  run(viewer, { image, ...paging }): Versions {
    const asked = image && parseImageRef(image).name;
    const services = listServices(
      viewer,
      (name) =>
        !asked || canonicalImage(name) === canonicalImage(asked) || name.endsWith(`/${asked}`),
    );
    const { items, total } = slicePage(services, paging);
    return {
      environments: listServiceEnvironments(viewer, services),
      total,
      items: items.map(({ image: name, owner, places }) => ({
        image: name,
        owner,
        cells: places.map(toVersionCell),
      })),
    };
  },
});
