import { expect, it } from 'vitest';
import { userFromClaims } from './oidc';

const SETTINGS = {
  issuer: '',
  clientId: '',
  scopes: [],
  usernameClaim: 'sub',
  usernamePrefix: '',
  groupsClaim: 'groups',
  groupsPrefix: '',
};

it.each([{ _claim_names: { groups: 'src1' } }, { hasgroups: true }])(
  "names Entra's groups overage in %j",
  (claims) => {
    expect(() => userFromClaims({ sub: 'a', ...claims }, SETTINGS)).toThrow('too many groups');
    expect(
      userFromClaims({ sub: 'a', roles: ['ops'], ...claims }, { ...SETTINGS, groupsClaim: 'roles' })
        .groups,
    ).toContain('ops');
  },
);
