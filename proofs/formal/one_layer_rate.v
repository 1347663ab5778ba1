(** Networks with one attention layer reach the rate, when only nonzero weights are counted.

    Stated in statements/extensions/OneLayerRates.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Law Rate RealFacts Orders Blocks Architectures.
From Lemmaformer Require Import Sparse Expectations Oracle Entropy Balance lemma_05_truncation.
From Lemmaformer Require Import compact_theorem.
From Lemmaformer Require Export OneLayerRates.
Import ListNotations.
Open Scope R_scope.

Lemma sparse_class_bounded d n K B L Z S : 0 < B ->
  forall f, sparse_class d n K B L Z S f -> forall x, Rabs (f x) <= B.
Proof.
  intros HB f (T & _ & _ & _ & _ & _ & Value) x. rewrite Value. apply truncate_bounded. lra.
Qed.

Lemma one_layer_entropy d n B c : (1 <= d)%nat -> (1 <= n)%nat -> 0 < B -> 0 <= c ->
  exists kappa, 0 < kappa /\ forall m L S, 2 <= m -> 1 <= L -> 1 <= S ->
  entropy_le (sparse_class d n 1 B L (c * m) S) m (kappa * (L * S * ln m)).
Proof.
  intros Hd Hn HB Hc.
  destruct (sparse_entropy d n 1 B c 1 Hd Hn HB Hc) as (kappa & Hkappa & Entropy).
  exists kappa. split; [easy |]. intros m. specialize (Entropy m). now rewrite pow_1 in Entropy.
Qed.

(** * The class holds a good network *)

(** Each neuron has a bias, so a block is no wider than it has weights. *)
Lemma width_le_length F : (width F <= length (block_weights F))%nat.
Proof.
  induction F as [A | A F IH] using block_induction; [apply Nat.le_0_l |].
  rewrite width_layer, length_layer_weights. nia.
Qed.

Lemma block_within_network T F : In F (blocks T) ->
  (depth F <= total_depth T /\ width F <= length (weights T))%nat.
Proof.
  unfold total_depth, weights, weights_FF. intros (before & after & ->)%in_split.
  pose proof (width_le_length F). rewrite map_app, list_sum_app, flat_map_app.
  cbn [map flat_map]. rewrite !app_length. simpl list_sum. unfold depth. lia.
Qed.

Lemma one_layer_approximates d n s lambda M B :
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  let D := INR (d * n) in
  let gamma := INR s + lambda in
  for_large (fun c => forall L m N, c / 2 <= L -> 2 <= m -> 1 < N <= 4 * m ->
  approximates d n s lambda M B
    (sparse_class d n 1 B L (c * m) (c * Rpower N (D / (2 * gamma + D))))
    (/ Rpower N (gamma / (2 * gamma + D)))).
Proof.
  intros Hd Hn Hlambda HM D gamma.
  destruct (exponents d n s lambda Hd Hn (proj1 Hlambda)) as (_ & _ & Ha & Hb & Sum).
  destruct (constant_depth_approximation_holds d n s lambda M) as (k & Hk & Network); trivial.
  set (rows := (d + n + 1 + 2 * (d * n))%nat). pose proof (pos_INR rows).
  apply (large_using (large_above (4 * k))), (large_using (large_above (INR rows))), large_take.
  intros c Hc Rows Large L m N HL Hm [HN Budget] f0 Smooth.
  (* The network of constant depth, at the error eps = N^(-gamma / (2 gamma + D)). *)
  destruct (error_of_budget d n s lambda Hd Hn (proj1 Hlambda) N HN)
    as (Eps & _ & _ & Cells & First).
  destruct (Network _ (fun X _ _ => f0 X) Eps)
    as (T & Formed & Close & _ & Count & Deep & Steep & Heads & Dimensions); [now intros p q _ _ |].
  rewrite Cells in Count. fold D gamma in Ha, Hb, Sum, Count, First, Steep.
  set (cells := Rpower N (D / (2 * gamma + D))) in *.
  (* It has at most k cells weights, and that is O(m). So are its widths and its weights. *)
  assert (Range : 0 < cells <= N).
  { split; [apply exp_pos |]. rewrite <- Rpower_1 by lra. apply Rle_Rpower; lra. }
  assert (Linear : k * cells <= c * m) by (apply Rle_trans with (4 * k * m); nra).
  assert (Small : forall j, (j <= rows)%nat -> INR j <= c * m) by (intros j ?%le_INR; nra).
  exists (fun X => run T X O O). split; [| intros X HX; now apply (Close X HX O O)].
  (* So it lies in the class: one attention layer, the sizes, the weights and their count. *)
  exists T. split; [easy |]. split; [| split; [split; [| split] | split; [| split]]]; trivial.
  - apply (f_equal (@length _)) in Heads. unfold attention_sizes, attentions in Heads.
    now rewrite !map_length in Heads.
  - rewrite Dimensions. intros j Hj. apply Small. unfold rows. simpl in Hj. lia.
  - intros F [?%le_INR ?%le_INR]%block_within_network. unfold count in Count. lra.
  - intros A HA%(in_map (fun A => (length (heads A), head_size A))).
    fold (attention_sizes T) in HA. rewrite Heads in HA. destruct HA as [[= <- <-] | []].
    split; apply Small; unfold rows; lia.
  - apply (bounded_by_weaken _ _ _ Steep). apply (Rmult_le_compat_l k) in First; lra.
  - apply (Rle_trans _ _ _ (count_nonzero_le_count _)), (Rle_trans _ _ _ Count), Rmult_le_compat_r;
      lra.
Qed.

(** * The rates *)

Theorem one_layer_rate_holds : one_layer_rate.
Proof.
  intros d n s lambda M B sigma Hd Hn Hlambda HM HB Hsigma D gamma.
  destruct (exponents d n s lambda Hd Hn (proj1 Hlambda)) as (_ & _ & _ & Hb%Rlt_le & _).
  apply (large_using (one_layer_approximates d n s lambda M B Hd Hn Hlambda HM)),
    (large_using (large_above 2)), large_take. intros c _ Hc Approximant.
  destruct (one_layer_entropy d n B c) as (kappa & Hkappa & Entropy); trivial; [lra |].
  assert (HK : 0 < kappa * (c * c)) by (apply Rmult_lt_0_compat; nra).
  exists (rate_constant B sigma (kappa * (c * c))). split; [now apply rate_constant_positive |].
  intros m Hm cells. assert (Hm2 : 2 <= INR m) by apply (le_INR 2), Hm.
  pose proof (ln_above_half _ Hm2). assert (1 <= cells) by (apply Rpower_ge_1; [lra | easy]).
  apply learns_with_full_budget; try easy.
  - now apply sparse_class_bounded.
  - apply Approximant; nra.
  - fold D gamma cells.
    apply (entropy_le_weaken (Entropy _ (c * ln (INR m)) (c * cells) Hm2 ltac:(nra) ltac:(nra)));
      [easy | lra].
Qed.

Theorem constant_depth_rate_holds : constant_depth_rate.
Proof.
  intros d n s lambda M B sigma Hd Hn Hlambda HM HB Hsigma D gamma.
  destruct (exponents d n s lambda Hd Hn (proj1 Hlambda)) as (_ & _ & _ & Hb%Rlt_le & _).
  apply (large_using (one_layer_approximates d n s lambda M B Hd Hn Hlambda HM)),
    (large_using (large_above 2)), large_take. intros c _ Hc Approximant.
  destruct (one_layer_entropy d n B c) as (kappa & Hkappa & Entropy); trivial; [lra |].
  assert (HK : 0 < kappa * (c * c)) by (apply Rmult_lt_0_compat; nra).
  exists (rate_constant B sigma (kappa * (c * c))). split; [now apply rate_constant_positive |].
  intros m Hm cells. assert (Hm2 : 2 <= INR m) by apply (le_INR 2), Hm.
  assert (Range : 1 / 4 <= ln (INR m) < INR m)
    by (pose proof (ln_above_half _ Hm2); pose proof (ln_le_linear (INR m)); lra).
  pose proof (balanced_budget_range _ _ Range).
  assert (1 <= cells) by (apply Rpower_ge_1; [lra | easy]).
  apply learns_with_balanced_budget; try easy.
  - now apply sparse_class_bounded.
  - apply Approximant; lra.
  - fold D gamma cells.
    apply (entropy_le_weaken (Entropy _ c (c * cells) Hm2 ltac:(lra) ltac:(nra))); [easy | lra].
Qed.

Theorem good_fit_risk_holds : good_fit_risk.
Proof.
  intros d n B sigma c Hd Hn HB Hsigma Hc. assert (0 < (B + sigma) ^ 2) by nra.
  destruct (one_layer_entropy d n B c) as (kappa & Hkappa & Entropy); trivial.
  exists (64 * (B + sigma) + 48 * (B + sigma) ^ 2 * (kappa + 1)). split; [nra |].
  intros m L S slack f0 P Hm HL HS Bounded complexity.
  assert (Hm2 : 2 <= INR m) by apply (le_INR 2), Hm.
  destruct (Entropy _ L S Hm2 HL HS) as (centres & Cover & Size). fold complexity in Size.
  assert (Half : 1 / 2 <= complexity).
  { pose proof (ln_above_half _ Hm2). assert (1 <= L * S) by nra. unfold complexity. nra. }
  assert (Inverse : 0 <= / INR m) by (left; apply Rinv_0_lt_compat; lra).
  assert (Itself : forall x, Rabs (f0 x - f0 x) <= 0) by (intros; apply Rabs_le; lra).
  eapply Rle_trans;
    [| apply (comparison_inequality P f0 B Hsigma HB Bounded f0 0 Itself _ centres _ Inverse
                                (sparse_class_bounded _ _ _ _ _ _ _ HB) Cover slack complexity m);
                                  lra || lia].
  apply probability_mono. intros data _ (f & Member & Fit & Risk). exists f. do 2 (split; [easy |]).
  apply (Rmult_le_compat_l ((B + sigma) * / INR m)) in Half; [| apply Rmult_le_pos; lra].
  apply (Rmult_le_compat_l ((B + sigma) ^ 2 * / INR m)) in Size; [lra | apply Rmult_le_pos; lra].
Qed.
