(** Theorem 3, and the sharper rate for the same networks. Both are stated in Rate.v.

    Theorem 2 puts a good network into the class, [entropy_bound] says that the class is small,
    and the oracle inequality joins the two. Lemmas 21 to 23 and Proposition 2 are not used.

    Stated in statements/minimax/Theorem3Parts.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Law Rate RealFacts Orders Blocks Entropy Balance.
From Lemmaformer Require Import lemma_05_truncation theorem_2_uniform_error.
From Lemmaformer Require Export Theorem3Parts.
Import ListNotations.
Open Scope R_scope.

Lemma pairs_le_all sizes bounds a b : pairs_le sizes bounds ->
  (forall p, In p bounds -> fst p <= a /\ snd p <= b) ->
  forall i j, In (i, j) sizes -> INR i <= a /\ INR j <= b.
Proof.
  induction 1 as [| p q ? ? Hpq _ IH]; intros Below i j; [intros [] | intros [-> | Later]].
  - specialize (Below q (or_introl eq_refl)). simpl in Hpq. lra.
  - apply IH; auto. intros; apply Below; now right.
Qed.

(** Theorem 2's sizes are within Theorem 3's, once its powers of 1/eps are powers of N. *)
Lemma printed_within_sizes d n s lambda k : 0 < k ->
  let D := INR (d * n) in
  let gamma := INR s + lambda in
  for_large (fun c => forall m N eps exponent T, 2 <= m ->
  let cells := Rpower N (D / (2 * gamma + D)) in
  1 <= cells -> ln (1 / eps) <= 3 * ln m ->
  power (1 / eps) (D / gamma) = cells -> power (1 / eps) (1 / gamma) <= cells ->
  power (1 / eps) exponent = Rpower N (Rmax (6 * D + 2) (gamma / lambda) / (2 * gamma + D)) ->
  printed_sizes d n s gamma k eps (3 ^ (d * n)) (3 ^ n) exponent T ->
  within_sizes d n s lambda c m N T).
Proof.
  intros Hk D gamma. unfold printed_sizes, within_sizes. cbv zeta. fold D gamma.
  set (Q := (3 ^ (d * n) * choose (s + d * n - 1) (d * n - 1))%nat).
  pose proof (pos_INR (d * Q * (4 * n + 11))). pose proof (pos_INR ((3 * d + 1) * Q)).
  pose proof (pos_INR (Nat.max (d * n) 3)). pose proof (pos_INR (3 * d * Q)).
  (* The fixed sizes are O(1), and both 4 and k (1 + 3 ln m) are O(ln m). *)
  apply (large_using (large_above (3 + k + INR (d * Q * (4 * n + 11)) + INR ((3 * d + 1) * Q)
                                   + INR (Nat.max (d * n) 3) + INR (3 * d * Q)))),
    (large_using (large_absorbs (1 / 2) (4 + k) (3 * k) ltac:(lra))), large_take.
  intros c _ Absorb Hc m N eps exponent T Hm. set (cells := Rpower N _).
  intros Cells Log -> First -> (Blocks & Heads & Dimensions & EB & FF & SA & Counts).
  assert (Hkc : k <= c) by lra. pose proof (Rlt_le _ _ (ln_above_half m Hm)) as Half.
  assert (k * (1 + ln (1 / eps)) <= c * ln m /\ 4 <= c * ln m)
    by (specialize (Absorb _ Half); clear - Hk Absorb Half Log; split; nra).
  assert (k * power (1 / eps) (1 / gamma) <= k * cells /\ k * cells <= c * cells /\ c <= c * cells)
    by (clear - Hk Hkc Cells First; repeat split; nra).
  (* Now compare the blocks, the heads and the weights, one by one. *)
  split; [exact Dimensions |]. split; [| split].
  - apply (pairs_le_all _ _ _ _ Blocks). intros p. rewrite !in_app_iff.
    intros [[<- | []] | [->%repeat_spec | [<- | []]]]; cbn [fst snd]; lra.
  - apply (pairs_le_all _ _ _ _ Heads). intros p. rewrite !in_app_iff.
    intros [[<- | []] | ->%repeat_spec]; cbn [fst snd]; lra.
  - repeat split; try lra; eapply bounded_by_weaken; try eassumption; try lra.
    apply Rmult_le_compat_r; [left; apply exp_pos | lra].
Qed.

Theorem theorem_3_sizes_holds : theorem_3_sizes.
Proof.
  intros d n s lambda M Hd Hn Hlambda HM gamma. set (D := INR (d * n)).
  destruct (exponents d n s lambda Hd Hn (proj1 Hlambda)) as (Hgamma & HD & Ha & Hb & Sum).
  (* Theorem 2, at the error eps = N^(-gamma / (2 gamma + D)). *)
  destruct (theorem_2_proved d n s lambda M Hd Hn Hlambda HM) as (k & Hk & Network).
  destruct (printed_within_sizes d n s lambda k Hk) as (c0 & Hc0 & Within).
  exists c0. split; [easy |]. intros c m N f0 Hc Hm [HN Budget] Smooth.
  destruct (error_of_budget d n s lambda Hd Hn (proj1 Hlambda) N HN)
    as (Eps & Log & Powers & Cells & First).
  destruct (Network _ (fun X _ _ => f0 X) Eps)
    as (T & Formed & Close & Sizes); [now intros p q _ _ |].
  exists T. split; [easy |]. split; [| intros X HX; now apply (Close X HX O O)].
  (* Its sizes, which are powers of 1/eps, become powers of N. *)
  refine (Within c Hc m N _ _ T Hm _ _ Cells First _ Sizes);
    fold gamma D in Hgamma, HD, Ha, Hb, Sum, Log, Powers |- *.
  - apply Rpower_ge_1; lra.
  - (* ln (1/eps) <= ln N <= 3 ln m, as N <= 4 m. *)
    rewrite Log. pose proof (ln_nonneg N (Rlt_le _ _ HN)). assert (4 <= m * m) by nra.
    assert (Cube : ln N <= ln (m * (m * m))) by (apply ln_monotone; nra).
    rewrite !ln_mult in Cube by nra. nra.
  - (* The exponent of the weights. *)
    rewrite Powers. f_equal.
    replace (Rmax (6 * D + 2) (gamma / lambda))
      with (gamma * Rmax ((6 * D + 2) / gamma) (1 / lambda)).
    + field. lra.
    + rewrite <- RmaxRmult by lra. f_equal; field; lra.
Qed.

(** * The two rates *)

Lemma transformer_class_bounded d n s lambda B c m N : 0 < B ->
  forall f, transformer_class d n s lambda B c m N f -> forall x, Rabs (f x) <= B.
Proof. intros HB f (T & _ & _ & Value) x. rewrite Value. apply truncate_bounded. lra. Qed.

Lemma transformer_class_approximates d n s lambda M B :
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  exists c0, 0 < c0 /\ forall c m N, c0 <= c -> 2 <= m -> 1 < N <= 4 * m ->
  approximates d n s lambda M B (transformer_class d n s lambda B c m N)
    (/ Rpower N ((INR s + lambda) / (2 * (INR s + lambda) + INR (d * n)))).
Proof.
  intros Hd Hn Hlambda HM.
  destruct (theorem_3_sizes_holds d n s lambda M) as (c0 & Hc0 & Network); trivial.
  exists c0. split; [easy |]. intros c m N Hc Hm HN f0 Smooth.
  destruct (Network c m N f0) as (T & Formed & Sizes & Close); trivial.
  exists (fun X => run T X O O). split; [now exists T | easy].
Qed.

Theorem theorem_3_proved : theorem_3.
Proof.
  intros d n s lambda M B sigma Hd Hn Hlambda HM HB Hsigma D gamma.
  destruct (transformer_class_approximates d n s lambda M B) as (c0 & Hc0 & Approximant); trivial.
  exists c0. split; [easy |]. intros c Hc.
  destruct (entropy_bound_proved d n s lambda B c) as (K & HK & Entropy); trivial; [lra |].
  exists (rate_constant B sigma K). split; [now apply rate_constant_positive |]. intros m Hm.
  assert (2 <= INR m) by apply (le_INR 2), Hm. apply learns_with_full_budget; try easy.
  - now apply transformer_class_bounded.
  - apply Approximant; lra.
  - apply Entropy; lra.
Qed.

Theorem sharper_rate_proved : sharper_rate.
Proof.
  intros d n s lambda M B sigma Hd Hn Hlambda HM HB Hsigma D gamma.
  destruct (transformer_class_approximates d n s lambda M B) as (c0 & Hc0 & Approximant); trivial.
  exists c0. split; [easy |]. intros c Hc.
  destruct (entropy_bound_proved d n s lambda B c) as (K & HK & Entropy); trivial; [lra |].
  exists (rate_constant B sigma K). split; [now apply rate_constant_positive |]. intros m Hm.
  assert (Hm2 : 2 <= INR m) by apply (le_INR 2), Hm. pose proof (ln_square_range _ Hm2) as Range.
  pose proof (balanced_budget_range _ _ Range). apply learns_with_balanced_budget; try easy.
  - now apply transformer_class_bounded.
  - now apply Approximant.
  - apply Entropy; lra.
Qed.
