import { numeral } from '@/lib/text/words';
import { SMALL_TEAM, type TeamShape } from '@/tests/support/team';

// Defines the fleets that the benchmark measures. Each fleet is a list of teams.

export type Shape = { title: string; teams: TeamShape[] };

const spread = (apps: number): Shape => ({
  title: `${numeral(apps)} apps, five to a namespace`,
  teams: Array(apps / SMALL_TEAM.apps).fill(SMALL_TEAM),
});

export const SHAPES: Record<string, Shape> = {
  '500': spread(500),
  '5000': spread(5000),
  central: {
    title:
      '5,000 apps in one namespace, under one automation and one repository, three to an image',
    teams: [{ apps: 5001, policiesPerImage: 3, kustomizations: 30 }],
  },
  'one-image': {
    title: '1,000 policies on one image',
    teams: [{ apps: 1000, policiesPerImage: 1000, kustomizations: 1 }],
  },
  '20000': spread(20_000),
};
