/** The kinds of work that this process did. The loader keeps the code that each needs, and no other. */
export const errands: string[] = [];
