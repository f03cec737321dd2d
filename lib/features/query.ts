import { z } from 'zod';
import type { Paged, Paging } from '@/lib/store/statements';

// The inputs that many operations share, and the paging that goes with them.

export const addressQuery = z.object({
  cluster: z.string(),
  namespace: z.string(),
  name: z.string(),
});

export type ObjectAddress = z.infer<typeof addressQuery>;

/** What was typed into a filter box. */
export const filterQuery = z.string().trim().toLowerCase().catch('');

const MAX_ITEMS = 1000;

export const pagingQuery = z.object({
  // A larger limit is cut down rather than refused; `total` shows that there is more.
  limit: z.coerce
    .number()
    .int()
    .min(0)
    .default(100)
    .transform((limit) => Math.min(limit, MAX_ITEMS)),
  offset: z.coerce.number().int().min(0).default(0),
});

/** A filter that may be repeated or comma-separated. Empty lets everything through. */
export const listQuery = z
  .union([z.string(), z.array(z.string())])
  .default([])
  .transform((value) => [value].flat().flatMap((item) => item.split(',')));

export function matchesList(filter: readonly string[], value: string | null): boolean {
  return filter.length === 0 || filter.includes(value ?? '');
}

export function slicePage<Item>(items: Item[], { limit, offset }: Paging): Paged<Item> {
  return { items: items.slice(offset, offset + limit), total: items.length };
}

export type ListPage<Item> = Paged<Item> & { page: number; pageSize: number };

export const pageNumberQuery = z.coerce
  .number()
  .int()
  .min(1)
  .transform((page) => Math.min(page, 1e9))
  .catch(1);

/** For the pages: a number past the end gives the last page, since lists shrink while one looks. */
export function fetchListPage<Item, Row>(
  fetch: (paging: Paging) => Paged<Item>,
  wanted: number,
  toRow: (item: Item) => Row,
  pageSize = 50,
): ListPage<Row> {
  const { items, total } = fetch({ limit: pageSize, offset: (wanted - 1) * pageSize });
  const last = Math.max(1, Math.ceil(total / pageSize));
  return wanted > last
    ? fetchListPage(fetch, last, toRow, pageSize)
    : { items: items.map(toRow), total, page: wanted, pageSize };
}

export function toListPage<Item, Row>(
  items: Item[],
  wanted: number,
  toRow: (item: Item) => Row,
  pageSize?: number,
): ListPage<Row> {
  return fetchListPage((paging) => slicePage(items, paging), wanted, toRow, pageSize);
}
