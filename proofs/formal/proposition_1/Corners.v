(** The K^D lowest corners of the cells are sequences that Lemma 7 can memorize, and the constants
    that it has for them are of the orders K^(6D+2) and log K. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot Digits Sequences Rounds.
From Lemmaformer Require Import Tallies Encoding SoftMaximum TokenIds ContextMap.
Open Scope R_scope.

(** The digits of m in base K, row by row, give the corner number m. *)
Definition corner (n K m : nat) : mat := fun i j => INR (digit K m (i * n + j)) / INR K.

Lemma cube_is_short d n X : in_cube d n X -> short d n (sqrt (INR d)) X.
Proof.
  intros HX k Hk. apply sqrt_le_1_alt. eapply Rle_trans; [apply (square_le_const d _ 1) | lra].
  intros i Hi. specialize (HX i k Hi Hk). apply Rabs_le. unfold column. lra.
Qed.

Section Corners.
  Variables d n K : nat.
  Hypothesis HK : (1 <= K)%nat.
  Let step : 0 < / INR K <= 1 := inverse_in_unit _ (INR_ge_1 K HK).

  Lemma corner_in_cube m : in_cube d n (corner n K m).
  Proof.
    intros i j _ _. unfold corner. pose proof (lt_INR _ _ (digit_bound K m (i * n + j) HK)).
    pose proof (pos_INR (digit K m (i * n + j))). assert (INR K * / INR K = 1) by (field; lra). nra.
  Qed.

  Lemma corner_entries_apart m i j m' j' : digit K m (i * n + j) <> digit K m' (i * n + j') ->
    / INR K <= Rabs (corner n K m i j - corner n K m' i j').
  Proof. intros Differ%positions_apart. unfold corner. split_Rabs; nra. Qed.

  Lemma corners_separated N : separated d n N (sqrt (INR d)) (/ INR K) (corner n K).
  Proof.
    split; [auto using cube_is_short, corner_in_cube|]. intros m m' k l _ _ _ _.
    destruct (Rle_lt_dec (/ INR K) (euclid d (column (corner n K m) k) (column (corner n K m') l)))
      as [|Near]; [now right | left].
    apply token_eq. intros i Hi. unfold corner. do 2 f_equal.
    destruct (Nat.eq_dec (digit K m (i * n + k)) (digit K m' (i * n + l)))
      as [|Far%corner_entries_apart]; [easy|].
    destruct (Rlt_not_le _ _ Near). apply (Rle_trans _ _ _ Far).
    now apply (entry_le_magnitude d (fun i => corner n K m i k - corner n K m' i l)).
  Qed.

  Lemma corners_distinct : distinct d n (K ^ (d * n)) (corner n K).
  Proof.
    intros m m' Hm Hm' Same. apply (digits_determine K (d * n)); trivial. intros t Ht.
    assert (Hn : n <> O) by lia. rewrite (Nat.div_mod t n Hn), (Nat.mul_comm n).
    apply INR_eq, Rmult_eq_reg_r with (/ INR K); [|lra].
    apply (proj1 (token_eq _ _ _ _ _) (Same _ (Nat.mod_upper_bound t n Hn))).
    apply Nat.div_lt_upper_bound; lia.
  Qed.
End Corners.

(** * The constants *)

(** Lemma 19's r' for the corners, whose tokens are at most (3n + 1) sqrt d long with their
    positions. *)
Definition corner_radius (d n K : nat) : R :=
  id_radius d n (K ^ (d * n)) ((3 * INR n + 1) * sqrt (INR d)) (/ INR K).

Section Orders.
  Variables d n : nat.
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat).
  Let D := (d * n)%nat.
  Let r1 := corner_radius d n 1.
  Let P1 := stretch Printed n 1.

  Let r1_pos : 0 < r1.
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof (sqrt_INR_ge_1 d Hd). unfold r1, corner_radius.
    rewrite Nat.pow_1_l. apply id_radius_pos; trivial; [nra | simpl; lra].
  Qed.

  Let P1_pos : 0 < P1.
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof PI_RGT_0. unfold P1, stretch. cbn [profile_size].
    apply Rmult_lt_0_compat; [simpl; lra | apply sqrt_lt_R0; nra].
  Qed.

  Lemma corner_radius_eq K : (1 <= K)%nat -> corner_radius d n K = r1 * ((INR K ^ D) ^ 2 * INR K).
  Proof.
    intros HK%INR_ge_1. unfold r1, corner_radius, id_radius. rewrite !pow_INR. fold D.
    change (INR 1) with 1. rewrite !pow1. field. lra.
  Qed.

  Lemma corner_stretch_eq K : stretch Printed n (K ^ D) = P1 * (INR K ^ D) ^ 2.
  Proof. unfold P1, stretch. rewrite pow_INR. change (INR 1) with 1. ring. Qed.

  Lemma corner_range_order : exists c, 0 <= c /\ forall K, (1 <= K)%nat ->
    printed_range n (K ^ D) (corner_radius d n K) <= c * INR K ^ (6 * D + 2).
  Proof.
    pose proof (sqrt_pos (INR n)). set (a := 2 * r1 * P1 * sqrt (INR n)).
    assert (0 <= a) by (apply Rmult_le_pos; nra).
    exists ((2 * r1 + 1) * (a + 3 / 2)). split; [nra|]. intros K HK. unfold printed_range.
    rewrite corner_radius_eq, corner_stretch_eq, pow_add, (Nat.mul_comm 6), pow_mult by easy.
    apply INR_ge_1 in HK. pose proof (pow_R1_Rle _ 2 (pow_R1_Rle _ D HK)).
    set (v := (INR K ^ D) ^ 2) in *. set (u := v * INR K). assert (1 <= u) by (unfold u; nra).
    apply Rle_trans with ((2 * r1 + 1) * u * ((a + 3 / 2) * (u * v))); [|right; unfold u, v; ring].
    replace (2 * (r1 * u) * _ * _) with (a * (u * v)) by (unfold a; ring).
    assert (1 <= u * v) by nra. apply Rmult_le_compat; nra.
  Qed.

  Lemma corner_sharpness_order : exists c, 0 <= c /\ forall K, (1 <= K)%nat ->
    sharpness n (corner_radius d n K) (stretch Printed n (K ^ D)) <= c * (1 + ln (INR K)).
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof (sqrt_INR_ge_1 n Hn). pose proof (pos_INR (D * 4 + 1)).
    set (a := 8 * INR n * sqrt (INR n) * r1 * P1).
    assert (0 < a) by (do 2 (apply Rmult_lt_0_compat; [|easy]); nra).
    pose proof (Rabs_pos (ln a)). pose proof (Rle_abs (ln a)).
    exists (Rabs (ln a) + INR (D * 4 + 1)). split; [lra|]. intros K HK. unfold sharpness.
    rewrite corner_radius_eq, corner_stretch_eq by easy. apply INR_ge_1 in HK.
    replace (8 * _ * _ * _ * _) with (a * INR K ^ (D * 4 + 1))
      by (rewrite pow_add, pow_mult; unfold a; ring).
    rewrite ln_mult, ln_pow by (try apply pow_lt; lra). pose proof (ln_nonneg _ HK). nra.
  Qed.
End Orders.
