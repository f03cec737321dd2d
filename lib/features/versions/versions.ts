import { z } from 'zod';
import { readFiltered } from '@/lib/features/fleet-filter';
import { slicePage, pagingQuery } from '@/lib/features/query';
import { canonicalImage } from '@/lib/model/hosts';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { versionsSchema, type Versions } from './schema';
import { toVersionCell, listServiceEnvironments, listServices } from './services';

export const getVersions = readFiltered({
  name: 'getVersions',
  path: '/api/v1/versions',
  summary: 'List the tag of each image that runs in each environment',
  input: pagingQuery.extend({
    image: z
      .string()
      .optional()
      .describe('A full image name, or its last path segments, such as web'),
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
