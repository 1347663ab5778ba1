(** Least squares over ternary networks has the risk m^(-rho): [exact_rate] of statements/Minimax.v.

    With size = m^(1 - rho) weights, the class comes within m^(-rho/2) of the target. It has
    2^O(size) members, where real weights would need a cover of m^O(size). So both terms of the
    oracle inequality are of the order m^(-rho). *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Law Rate Minimax RealFacts Norms Truncation Entropy Balance.
From Lemmaformer Require Import MatrixPairs Counting Architectures lemma_04_constant.
From Lemmaformer Require Import TernaryLayers TernaryCodes ternary_theorem.
Import ListNotations.
Open Scope R_scope.

(** * A code fixes its function *)

Lemma same_code_same_output d n L S T U X : (1 <= d)%nat -> (1 <= n)%nat ->
  ternary d n L S T -> well_formed d n U -> architecture U = architecture T ->
  weights U = weights T -> in_cube d n X -> run U X O O = run T X O O.
Proof.
  intros Hd Hn (Formed & _ & _ & _ & Trits) Formed' Same Weights HX.
  assert (Alike : alike 1 0 (weights T) (weights U)).
  { rewrite Weights. apply alike_refl. intros w Hw%Trits. apply Rabs_le. lra. }
  destruct (same_lengths Formed Formed' Same) as (EB & FF & _).
  apply Forall2_app_split in Alike as [AlikeEB Alike]; [|easy].
  apply Forall2_app_split in Alike as [AlikeFF AlikeSA]; [|easy].
  destruct (network_tracks d d n T U 1 1 1 0 X Formed Formed' Same) as [_ Zero]; trivial; try lra.
  apply (Rle_trans _ _ _ (entry_le_frobenius d n _ O O Hd Hn)), Rabs_le_iff in Zero.
  unfold difference in Zero. lra.
Qed.

Theorem ternary_cover d n B (L N : nat) delta : (1 <= d)%nat -> (1 <= n)%nat -> 0 <= delta ->
  exists centres, (length centres + 2 <= 2 ^ ((2 * L + 9) * (N + 2)))%nat /\
    covers centres delta (ternary_class d n B (INR L) (INR N) (INR (2 ^ N))).
Proof.
  intros Hd Hn Hdelta. assert (Three : at_most 3 trit).
  { exists [-1; 0; 1]. split; [easy|]. intros w [-> | [-> | ->]]; simpl; auto. }
  pose proof (at_most_short_lists 2
    (at_most_short_lists (L + 2) (at_most_below (N + 2)))) as Shapes.
  pose proof (at_most_pairs (at_most_pairs Shapes (at_most_short_lists N Three))
                (at_most_below (S (2 ^ N)))) as Codes.
  set (coded (f : cube d n -> R) code := exists T q, ternary d n (INR L) (INR N) T /\
         (forall x, f x = truncate B (run T (proj1_sig x) O O / INR q)) /\
         code = (architecture T, weights T, q)).
  destruct (cover_by_codes (ternary_class d n B (INR L) (INR N) (INR (2 ^ N)))
    coded _ _ delta Codes)
    as (centres & Size & Cover).
  - intros f (T & q & (U & HU & Same & Small)%small_head & [_ Hq%INR_le] & Value).
    exists (architecture U, weights U, q). split.
    + cbn [fst snd]. split; [split; [now apply (architecture_small d n)|] | lia].
      split; [apply INR_le, HU | apply Forall_forall, HU].
    + exists U, q. split; [easy|]. split; [|easy]. intros x. now rewrite Same.
  - intros f code (T & q & HT & Hf & ->). exists f. intros g (U & q' & HU & Hg & Code) [X HX].
    apply pair_equal_spec in Code as [[Same Weights]%pair_equal_spec <-].
    rewrite Hf, Hg. cbn [proj1_sig].
    rewrite (same_code_same_output d n _ _ T U X Hd Hn HT (proj1 HU)) by easy. apply Rabs_le. lra.
  - exists centres. split; [|easy]. rewrite <- few_codes. lia.
Qed.

(** * Entropy, error and risk *)

Lemma ternary_class_grows d n B L S Q L' S' Q' f : L <= L' -> S <= S' -> Q <= Q' ->
  ternary_class d n B L S Q f -> ternary_class d n B L' S' Q' f.
Proof.
  intros HL HS HQ (T & q & Ternary & Range & Value). exists T, q.
  split; [now apply (ternary_weaken d n L S) | split; [lra | easy]].
Qed.

(** The divisor takes c ln m bits, which is less than the weights take. *)
Lemma ternary_entropy d n B c b : (1 <= d)%nat -> (1 <= n)%nat -> 0 < c -> 0 < b ->
  exists K, 0 < K /\ forall m, 2 <= m ->
  entropy_le (ternary_class d n B c (c * Rpower m b) (Rpower m c)) m (K * Rpower m b).
Proof.
  intros Hd Hn Hc Hb. pose proof (Rdiv_lt_0_compat c b Hc Hb). set (k := c + 2 * (c / b)).
  set (L := above c). pose proof (pos_INR (2 * L + 9)).
  exists (1 + INR (2 * L + 9) * (k + 3)). split; [unfold k; nra|]. intros m Hm.
  assert (Large : 1 <= Rpower m b) by (apply Rpower_ge_1; lra). set (size := Rpower m b) in *.
  pose proof (above_spec (k * size) ltac:(unfold k; nra)) as HN. set (N := above (k * size)) in *.
  destruct (ternary_cover d n B L N (/ m) Hd Hn) as (centres & Size%le_INR & Cover).
  { left. apply Rinv_0_lt_compat. lra. }
  pose proof ln_lt_2. pose proof (ln_le_linear 2 Rlt_0_2). exists centres. split.
  - intros f Hf. apply Cover. revert Hf. apply ternary_class_grows.
    + left. apply above_spec. lra.
    + unfold k in HN. nra.
    + rewrite pow_INR, <- Rpower_pow by (simpl; lra). apply exp_monotone. change (INR 2) with 2.
      pose proof (ln_le_linear size ltac:(lra)) as Logarithm. unfold size in Logarithm at 1.
      rewrite ln_Rpower in Logarithm. replace (c * ln m) with (c / b * (b * ln m)) by (field; lra).
      apply Rle_trans with (INR N / 2); [unfold k in HN | pose proof (pos_INR N)]; nra.
  - rewrite plus_INR, pow_INR in Size. change (INR 2) with 2 in Size.
    pose proof (pos_INR (length centres)). apply ln_monotone in Size; [|lra].
    rewrite ln_pow, mult_INR, (plus_INR N) in Size by lra. change (INR 2) with 2 in Size.
    assert (Bits : (INR N + 2) * ln 2 <= (k + 3) * size) by (pose proof (pos_INR N); nra).
    apply (Rmult_le_compat_l (INR (2 * L + 9))) in Bits; lra.
Qed.

Lemma ternary_approximates d n s lambda M B :
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  let D := INR (d * n) in
  let gamma := INR s + lambda in
  exists c0, 0 < c0 /\ forall c m, c0 <= c -> 2 <= m ->
  approximates d n s lambda M B
    (ternary_class d n B c (c * Rpower m (D / (2 * gamma + D))) (Rpower m c))
    (/ Rpower m (gamma / (2 * gamma + D))).
Proof.
  intros Hd Hn Hlambda HM D gamma.
  destruct (exponents d n s lambda Hd Hn (proj1 Hlambda)) as (_ & _ & Ha & Hb & Sum).
  destruct (ternary_approximation_proved d n s lambda M) as (k & Hk & Network); trivial.
  exists (2 * k). split; [lra|]. intros c m Hc Hm f0 Smooth.
  destruct (error_of_budget d n s lambda Hd Hn (proj1 Hlambda) m ltac:(lra))
    as (Eps & _ & _ & Cells & _).
  destruct (Network _ (fun X _ _ => f0 X) Eps) as (T & q & Ternary & Range & Close);
    [now intros p q _ _|].
  rewrite Cells in Ternary. fold D gamma in Ha, Hb, Sum, Ternary, Range, Close.
  exists (fun X => run T X O O / INR q). split; [|intros X HX; now apply (Close X HX O O)].
  exists T, q. split; [|split; [split|]]; try easy.
  - apply (ternary_weaken _ _ _ _ _ _ _ Ternary); [lra|].
    apply Rmult_le_compat_r; [left; apply exp_pos | lra].
  - (* 2 / eps is at most m^2. *)
    apply (Rle_trans _ _ _ (proj2 Range)), Rle_trans with (Rpower m (2 * k));
      [|apply Rle_Rpower; lra].
    set (a := gamma / (2 * gamma + D)) in *. assert (0 < Rpower m a) by apply exp_pos.
    assert (Rpower m a <= m) by (rewrite <- Rpower_1 by lra; apply Rle_Rpower; lra).
    rewrite <- Rpower_mult, (Rpower_pow 2) by lra. apply Rle_Rpower_l; [lra|].
    unfold Rdiv. rewrite Rinv_inv. nra.
Qed.

Theorem exact_rate_proved : exact_rate.
Proof.
  intros d n s lambda M B sigma Hd Hn Hlambda HM HB Hsigma gamma rho.
  destruct (exponents d n s lambda Hd Hn (proj1 Hlambda)) as (_ & _ & Ha & Hb & Sum).
  destruct (ternary_approximates d n s lambda M B) as (c0 & Hc0 & Approximant); trivial.
  fold gamma in Ha, Hb, Sum, Approximant. set (a := gamma / (2 * gamma + INR (d * n))) in *.
  assert (Twice : rho = 2 * a) by (unfold rho, a; lra).
  replace (INR (d * n) / _) with (1 - rho) in Hb, Approximant by lra.
  exists c0. split; [easy|]. intros c Hc.
  destruct (ternary_entropy d n B c (1 - rho)) as (K & HK & Entropy); trivial; [lra|].
  exists (rate_constant B sigma K). split; [now apply rate_constant_positive|].
  intros m Hm size. assert (Hm2 : 2 <= INR m) by apply (le_INR 2), Hm.
  assert (Large : 1 <= size) by (apply Rpower_ge_1; lra).
  assert (Size : INR m * Rpower (INR m) (- rho) = size)
    by (unfold size, Rminus; now rewrite Rpower_plus, Rpower_1 by lra).
  replace (exp (- size)) with (2 * exp (- (size + ln 2)))
    by (rewrite Ropp_plus_distr, exp_plus, (exp_Ropp (ln 2)), exp_ln; lra).
  pose proof ln_lt_2. pose proof (ln_le_linear 2 Rlt_0_2).
  apply learns_at with (A := / Rpower (INR m) a); rewrite ?Size; auto; try lra.
  - intros f (T & q & _ & _ & Value) x. rewrite Value. apply truncate_bounded. lra.
  - now apply Approximant.
  - now apply Entropy.
  - replace (- rho) with (- a + - a) by lra. rewrite Rpower_plus, Rpower_Ropp. nra.
Qed.
