export const pageSections = {};
