import {
  type LlamaGrammar,
  LlamaGrammarEvaluationState,
  type LlamaModel,
  type Token,
} from "node-llama-cpp";

/** The library's binding has these two, and its public interface does not. Its version is pinned. */
interface GrammarBinding {
  canBeNextTokenForGrammarEvaluationState(state: unknown, token: Token): boolean;
  acceptGrammarEvaluationStateToken(state: unknown, token: Token): void;
}

/** A position in a grammar, which llama.cpp keeps. */
export class GrammarCursor {
  private readonly binding: GrammarBinding;
  private readonly state: unknown;

  constructor(model: LlamaModel, grammar: LlamaGrammar) {
    this.binding = Reflect.get(model.llama, "_bindings").AddonSampler;
    this.state = Reflect.get(new LlamaGrammarEvaluationState({ model, grammar }), "_state");
  }

  allows(token: Token): boolean {
    return this.binding.canBeNextTokenForGrammarEvaluationState(this.state, token);
  }

  advance(token: Token): void {
    this.binding.acceptGrammarEvaluationStateToken(this.state, token);
  }
}
