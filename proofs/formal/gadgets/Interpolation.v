(** The broken line through given points, as a block. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables.
From Lemmaformer Require Export Lemma15.
Import ListNotations.
Open Scope R_scope.

(** * Sorting *)

Lemma place_among N (u : vec) z :
  (forall i j, (i < j < N)%nat -> u i < u j) -> (forall i, (i < N)%nat -> u i <> z) ->
  exists k, (k <= N)%nat /\
    (forall i, (i < k)%nat -> u i < z) /\ (forall i, (k <= i < N)%nat -> z < u i).
Proof.
  induction N as [|N IH]; intros Hu Hz; [exists O; repeat split; lia|].
  destruct (Rdichotomy _ _ (Hz N ltac:(lia))) as [Hlast|Hlast].
  - exists (S N). repeat split; try lia. intros i Hi.
    destruct (Nat.eq_dec i N) as [->|]; [easy|]. specialize (Hu i N ltac:(lia)). lra.
  - destruct IH as (k & Hk & Hbelow & Habove); [intros; apply Hu; lia | auto |].
    exists k. repeat split; auto. intros i Hi.
    destruct (Nat.eq_dec i N) as [->|]; [easy | apply Habove; lia].
Qed.

Lemma knots_can_be_sorted N x phi : 0 < phi -> apart N x phi -> exists p, sorts N x p.
Proof.
  intros Hphi. induction N as [|N IH]; intros Hx; [exists (fun i => i); repeat split; lia|].
  destruct IH as (p & Hrange & Honto & Hup); [intros i j ? ?; apply Hx; lia|].
  destruct (place_among N (fun i => x (p i)) (x N) Hup) as (k & Hk & Hbelow & Habove).
  { intros i Hi%Hrange E. specialize (Hx (p i) N ltac:(lia) ltac:(lia) ltac:(lia)).
    split_Rabs; lra. }
  exists (fun i => if (i <? k)%nat then p i else if (i =? k)%nat then N else p (i - 1)%nat).
  repeat split.
  - intros i Hi. index_cases; apply Nat.lt_lt_succ_r, Hrange; lia.
  - intros j Hj. destruct (Nat.eq_dec j N) as [->|]; [exists k; split; [lia | index_cases]|].
    destruct (Honto j) as (i & Hi & <-); [lia|].
    destruct (Nat.lt_ge_cases i k); [exists i | exists (S i)]; split; index_cases; f_equal; lia.
  - intros i j Hij. index_cases; first [apply Hup | apply Hbelow | apply Habove]; lia.
Qed.

Lemma sorted_gap N x p phi i :
  sorts N x p -> apart N x phi -> (S i < N)%nat -> phi <= x (p (S i)) - x (p i).
Proof.
  intros (Hrange & _ & Hup) Hx Hi. specialize (Hup i (S i) ltac:(lia)).
  rewrite <- (Rabs_pos_eq (_ - _)) by lra. apply Hx; try (apply Hrange; lia). intros E.
  rewrite E in Hup. lra.
Qed.

(** * The values *)

(** The sum up to the hinge k - 1. *)
Definition broken_line (k : nat) (x y : vec) (z : R) : R :=
  Sum k (fun i => turn x y i * hinge (z - x i)) + y O.

Lemma eval_broken_lines N m x Y z o :
  eval (broken_lines N m x Y) z o = broken_line (N - 1) x (Y o) (z O).
Proof.
  unfold eval, run_affine, times, broken_line. simpl. f_equal. apply Sum_ext. intros i _.
  rewrite relu_hinge. unfold run_affine, times. simpl. do 2 f_equal. ring.
Qed.

Section Increasing.
  Variables (N : nat) (x y : vec).
  Hypothesis increasing : forall i j, (i < j < N)%nat -> x i < x j.

  Lemma slope_meets_label k : (S k < N)%nat -> y k + slope x y k * (x (S k) - x k) = y (S k).
  Proof. intros Hk. pose proof (increasing k (S k) ltac:(lia)). unfold slope. field. lra. Qed.

  (** Right of its last knot, a partial sum is the line towards the next point. *)
  Lemma partial_sum_is_line k z : (k < N)%nat -> x k <= z ->
    broken_line (S k) x y z = y k + slope x y k * (z - x k).
  Proof.
    unfold broken_line. induction k as [|k IH]; intros Hk Hz.
    - simpl. rewrite hinge_on by lra. unfold turn. ring.
    - pose proof (increasing k (S k) ltac:(lia)). specialize (IH ltac:(lia) ltac:(lra)).
      rewrite <- (slope_meets_label k Hk). cbn [Sum] in *.
      rewrite (hinge_on (z - x (S k))) by lra. unfold turn at 3. lra.
  Qed.

  Lemma broken_line_at_knot i : (i < N)%nat -> broken_line (N - 1) x y (x i) = y i.
  Proof.
    intros Hi. transitivity (broken_line i x y (x i)).
    - unfold broken_line. replace (N - 1)%nat with (i + (N - 1 - i))%nat by lia.
      rewrite Sum_split, (Sum_zero (N - 1 - i)); [ring|]. intros [|j] Hj.
      + rewrite Nat.add_0_r, hinge_off; lra.
      + pose proof (increasing i (i + S j) ltac:(lia)). rewrite hinge_off; lra.
    - destruct i as [|k]; [apply Rplus_0_l|]. pose proof (increasing k (S k) ltac:(lia)).
      rewrite partial_sum_is_line by (lia || lra). now apply slope_meets_label.
  Qed.
End Increasing.

Lemma interpolation_at_knot N m p x Y z i o : sorts N x p -> (i < N)%nat -> z O = x i ->
  eval (interpolation N m p x Y) z o = Y o i.
Proof.
  intros (_ & Honto & Hup) (k & Hk & <-)%Honto Hz. unfold interpolation.
  rewrite eval_broken_lines, Hz.
  now apply (broken_line_at_knot N (fun i => x (p i)) (fun i => Y o (p i))).
Qed.

(** * The size *)

Lemma width_interpolation N m p x Y : width (interpolation N m p x Y) = (N - 1)%nat.
Proof. apply Nat.max_0_r. Qed.

(** * The weights and the magnitude *)

Section Bounds.
  Variables (N m : nat) (p : nat -> nat) (x : vec) (Y : mat) (Bx By phi : R).
  Hypotheses (some_knot : (1 <= N)%nat) (phi_pos : 0 < phi).
  Hypotheses (sorted : sorts N x p) (separated : apart N x phi).
  Hypotheses (knots_le : vec_le N x Bx) (labels_le : mat_le m N Y By).

  Lemma sorted_slope_le o i : (o < m)%nat -> (S i < N)%nat ->
    Rabs (slope (fun i => x (p i)) (fun i => Y o (p i)) i) <= 2 * By / phi.
  Proof.
    intros Ho Hi. pose proof (sorted_gap N x p phi i sorted separated Hi). apply Rabs_mult_le.
    - assert (Rabs (Y o (p i)) <= By /\ Rabs (Y o (p (S i))) <= By) as [? ?]
        by (split; apply labels_le, sorted; lia).
      split_Rabs; lra.
    - rewrite Rabs_pos_eq by (left; apply Rinv_0_lt_compat; lra). now apply Rinv_le_contravar.
  Qed.

  Lemma sorted_turn_le o i : (o < m)%nat -> (i < N - 1)%nat ->
    Rabs (turn (fun i => x (p i)) (fun i => Y o (p i)) i) <= 4 * By / phi.
  Proof.
    intros Ho Hi. pose proof (sorted_slope_le o i Ho ltac:(lia)). unfold turn. destruct i as [|k].
    - split_Rabs; lra.
    - pose proof (sorted_slope_le o k Ho ltac:(lia)). split_Rabs; lra.
  Qed.

  Lemma interpolation_le c : 1 <= c -> Bx <= c -> By <= c -> 4 * By / phi <= c ->
    block_le (interpolation N m p x Y) c.
  Proof.
    intros H1 Hx Hy Hturn. apply block_le_layer. rewrite block_le_linear.
    repeat split; intros i; simpl; intros.
    - now rewrite Rabs_R1.
    - rewrite Rabs_Ropp. apply Rle_trans with Bx; [apply knots_le, sorted; lia | easy].
    - eapply Rle_trans; [now apply sorted_turn_le | easy].
    - apply Rle_trans with By; [apply labels_le, sorted; lia | easy].
  Qed.

  Lemma interpolation_magnitude z o : (o < m)%nat -> Rabs (z O) <= Bx ->
    Rabs (eval (interpolation N m p x Y) z o) <= 8 * (INR N - 1) * Bx * By / phi + By.
  Proof.
    intros Ho Hz. unfold interpolation. rewrite eval_broken_lines.
    apply Rabs_plus_le; [|apply labels_le, sorted; lia].
    apply Rle_trans with (INR (N - 1) * (4 * By / phi * (2 * Bx)));
      [|rewrite minus_INR by easy; simpl; lra].
    apply Sum_abs_le. intros i Hi. apply Rabs_mult_le; [now apply sorted_turn_le|].
    assert (Rabs (x (p i)) <= Bx) by (apply knots_le, sorted; lia).
    name_hinges. split_Rabs; lra.
  Qed.
End Bounds.
