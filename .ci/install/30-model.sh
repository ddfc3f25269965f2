# A real model and a real llama-server for the tests. It takes the first official Qwen file that is
# served, and converts a SmolLM2 where none is. A SmolVLM answers `look`.
llama="$INTERLOCK_TEST_CACHE/llama"
models="$INTERLOCK_TEST_CACHE/models"
[ -x "$llama/bin/llama-server" ] ||
  micromamba create -qy -p "$llama" -c conda-forge 'llama.cpp=9222=cpu*' >/dev/null

# fetch_model_file REPOSITORY FILE FOLDER
fetch_model_file() {
  curl -fsSL --retry 2 --create-dirs -o "$3/$2.part" \
    "${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main/$2" && mv "$3/$2.part" "$3/$2"
}

# convert_smol NAME OUTPUT [VISION_OUTPUT]
convert_smol() {
  local name=$1 work="$INTERLOCK_TEST_CACHE/conversion" file
  [ -f "$2" ] && return
  mkdir -p "$(dirname "$2")"
  for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
    fetch_model_file "HuggingFaceTB/$name" "$file" "$work/$name"
  done
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" install -q gguf==0.19.0
  "$work/venv/bin/python" .ci/convert-to-gguf.py "$work/$name" "$work/bf16.gguf" "${@:3}"
  "$llama/bin/llama-quantize" "$work/bf16.gguf" "$work/q8.gguf" Q8_0 >/dev/null 2>&1
  mv "$work/q8.gguf" "$2"
  rm -r "$work"
}

for wanted in \
  Qwen/Qwen2.5-0.5B-Instruct-GGUF/qwen2.5-0.5b-instruct-q4_k_m.gguf \
  Qwen/Qwen3-0.6B-GGUF/Qwen3-0.6B-Q8_0.gguf \
  Qwen/Qwen2.5-1.5B-Instruct-GGUF/qwen2.5-1.5b-instruct-q4_k_m.gguf; do
  [ -n "${INTERLOCK_TEST_MODEL:-}" ] && break
  if [ -f "$models/${wanted##*/}" ] || fetch_model_file "${wanted%/*}" "${wanted##*/}" "$models"; then
    INTERLOCK_TEST_MODEL="$models/${wanted##*/}"
  fi
done
if [ -z "${INTERLOCK_TEST_MODEL:-}" ]; then
  INTERLOCK_TEST_MODEL="$models/SmolLM2-360M-Instruct-Q8_0.gguf"
  convert_smol SmolLM2-360M-Instruct "$INTERLOCK_TEST_MODEL"
fi

export INTERLOCK_TEST_VISION_MODEL="$INTERLOCK_TEST_CACHE/vision-model"
convert_smol SmolVLM-256M-Instruct "$INTERLOCK_TEST_VISION_MODEL"/{model,mmproj}.gguf

echo "The test model is $INTERLOCK_TEST_MODEL"
export INTERLOCK_TEST_MODEL INTERLOCK_TEST_LLAMA_SERVER="$llama/bin/llama-server"
