export interface ModelFile {
  name: string;
  bytes: number;
  sha256: string;
}

export interface CatalogModel {
  id: string;
  repository: string;
  revision: string;
  /** The first is the one to load. */
  files: [ModelFile, ...ModelFile[]];
  /** Free bytes that it needs, with its context. */
  memory: number;
  /** Too slow to plan with on a CPU. */
  needsGpu?: boolean;
}

export interface FreeMemory {
  ram: number;
  /** 0 without a GPU that llama.cpp can use, and that has memory of its own. */
  vram: number;
}

const GIB = 2 ** 30;

const shard = (n: number, bytes: number, sha256: string): ModelFile => ({
  name: `qwen2.5-14b-instruct-q4_k_m-0000${n}-of-00003.gguf`,
  bytes,
  sha256,
});

/** Qwen's own Q4_K_M files, all under Apache-2.0, largest first. Qwen2.5-3B's licence is not. */
export const catalog: CatalogModel[] = [
  {
    id: "qwen2.5-14b",
    repository: "Qwen/Qwen2.5-14B-Instruct-GGUF",
    revision: "main",
    files: [
      shard(1, 3991999872, "a09ea5e7b1eafb1b30b241726c3cc3c905c96f14ad41e246ffa5f44e53904f68"),
      shard(2, 3989373504, "21b9457d079680d284e90ef69607c4b2d8ef64a09d4729cb7b5e1357bdba41ae"),
      shard(3, 1006737120, "c8d37006760a387a35216e070e6664d7da927f10be8eb870fef2e3d4833d9976"),
    ],
    memory: 11 * GIB,
    needsGpu: true,
  },
  {
    id: "qwen3-4b",
    repository: "Qwen/Qwen3-4B-GGUF",
    revision: "bc640142c66e1fdd12af0bd68f40445458f3869b",
    files: [
      {
        name: "Qwen3-4B-Q4_K_M.gguf",
        bytes: 2497280256,
        sha256: "7485fe6f11af29433bc51cab58009521f205840f5b4ae3a32fa7f92e8534fdf5",
      },
    ],
    memory: 4.5 * GIB,
  },
  {
    id: "qwen2.5-1.5b",
    repository: "Qwen/Qwen2.5-1.5B-Instruct-GGUF",
    revision: "91cad51170dc346986eccefdc2dd33a9da36ead9",
    files: [
      {
        name: "qwen2.5-1.5b-instruct-q4_k_m.gguf",
        bytes: 1117320736,
        sha256: "6a1a2eb6d15622bf3c96857206351ba97e1af16c30d7a74ee38970e434e9407e",
      },
    ],
    memory: 2.5 * GIB,
  },
  {
    id: "qwen2.5-0.5b",
    repository: "Qwen/Qwen2.5-0.5B-Instruct-GGUF",
    revision: "9217f5db79a29953eb74d5343926648285ec7e67",
    files: [
      {
        name: "qwen2.5-0.5b-instruct-q4_k_m.gguf",
        bytes: 491400032,
        sha256: "74a4da8c9fdbcd15bd1f6d01d621410d31c6fc00986f5eb687824e7b93d7a9db",
      },
    ],
    memory: 1 * GIB,
  },
];

export const sizeOf = ({ files }: CatalogModel) => files.reduce((sum, file) => sum + file.bytes, 0);

/** The largest model that has room, and otherwise the smallest. */
export function recommend({ ram, vram }: FreeMemory): CatalogModel {
  const fitting = catalog.find((model) => model.memory <= Math.max(vram, model.needsGpu ? 0 : ram));
  return fitting ?? (catalog.at(-1) as CatalogModel);
}
