export const hostSections = {};
