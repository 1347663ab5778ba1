(** The headline results. Each is stated in Theorems.v, Rate.v or Lipschitz.v, and proved here
    by naming the theorem that ends its own file. *)

From Lemmaformer Require Import Theorems Rate Lipschitz.
From Lemmaformer Require Import theorem_1_mean_error theorem_2_uniform_error compact_theorem.
From Lemmaformer Require Import Oracle Entropy theorem_3_rate.
From Lemmaformer Require Import Measure Minimax StandardLaw minimax_lower_bound.
From Lemmaformer Require Import ternary_theorem ternary_rate.

From Lemmaformer Require Import lemma_01_mlp lemma_02_attention theorem_3_density.
From Lemmaformer Require Import LipschitzMeasures AttentionLimit DensityLimit.

(** Lai & Sun's Theorems 1 and 2, and the theorem with one attention layer. One network with a
    single working head serves for all three, so this does not check the paper's proofs. *)
Theorem theorem_1_holds : theorem_1. Proof. exact theorem_1_proved. Qed.
Theorem theorem_2_holds : theorem_2. Proof. exact theorem_2_proved. Qed.
Theorem one_attention_layer_holds : one_attention_layer. Proof. exact one_attention_layer_proved. Qed.

(** Theorem 3, with a bounded target in place of bounded observations, and the sharper rate. *)
Theorem theorem_3_holds : theorem_3. Proof. exact theorem_3_proved. Qed.
Theorem sharper_rate_holds : sharper_rate. Proof. exact sharper_rate_proved. Qed.

(** What they rest on besides Theorem 2. This oracle inequality is not the paper's Proposition 2. *)
Theorem oracle_inequality_holds : oracle_inequality. Proof. exact oracle_inequality_proved. Qed.
Theorem entropy_bound_holds : entropy_bound. Proof. exact entropy_bound_proved. Qed.

(** Uniform inputs and Gaussian noise, with Lebesgue's integral, are one of those laws. *)
Theorem standard_law_exists_holds : standard_law_exists. Proof. exact standard_law_exists_proved. Qed.
Theorem standard_means_agree_holds : standard_means_agree. Proof. exact standard_means_agree_proved. Qed.

(** Under that law no estimator at all has a better exponent than Theorem 3's. *)
Theorem minimax_lower_bound_holds : minimax_lower_bound. Proof. exact minimax_lower_bound_proved. Qed.

(** Weights of -1, 0 and 1 approximate as well as real ones, and reach that rate exactly. *)
Theorem ternary_approximation_holds : ternary_approximation.
Proof. exact ternary_approximation_proved. Qed.
Theorem exact_rate_holds : exact_rate. Proof. exact exact_rate_proved. Qed.

(** The slides' Lemmas 1 and 2 and their Theorem 3, for contexts of finitely many tokens. *)
Theorem lipschitz_lemma_1_holds : lipschitz_lemma_1. Proof. exact lipschitz_lemma_1_proved. Qed.
Theorem lipschitz_lemma_2_holds : lipschitz_lemma_2. Proof. exact lipschitz_lemma_2_proved. Qed.
Theorem lipschitz_density_holds : lipschitz_density. Proof. exact lipschitz_density_proved. Qed.

(** Lemma 2 and Theorem 3 again, for every probability measure on a bounded set. *)
Theorem measure_lemma_2_holds : measure_lemma_2. Proof. exact measure_lemma_2_proved. Qed.
Theorem measure_density_holds : measure_density. Proof. exact measure_density_proved. Qed.
