export const deviceSections = {};
