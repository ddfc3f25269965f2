export const teamworkSections = {};
