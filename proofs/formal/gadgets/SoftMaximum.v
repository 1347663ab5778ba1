(** A head with sharp scores nearly returns the largest entry of a row. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables.
From Lemmaformer Require Export Lemma18.
Import ListNotations.
Open Scope R_scope.

(** * What the head computes *)

(** The average of the numbers, with weights in proportion to e^(t x). *)
Definition soft_maximum (t : R) (xs : list R) : R :=
  Sum_over xs (fun a => a * exp (t * a)) / Sum_over xs (fun a => exp (t * a)).

(** A head that scores each token by t x and has the one value a x, in its first place. *)
Lemma run_averaging_head n m k h t a X i j : (1 <= k)%nat ->
  (forall l, product k (transpose (product m (W_K h) X)) (product m (W_Q h) X) l j = t * X O l) ->
  (forall l, product m (W_V h) X O l = a * X O l) -> (forall p, (p <> 0)%nat -> W_O h i p = 0) ->
  run_head n m k h X i j = W_O h i O * (a * soft_maximum t (map (X O) (seq 0 n))).
Proof.
  intros Hk scores values only. unfold run_head, product at 1.
  rewrite (Sum_single k O) by (try lia; intros; rewrite only by easy; ring). f_equal.
  unfold product at 1, soft_maximum, softmax, Rdiv.
  rewrite !Sum_over_map, !Sum_over_seq, <- Sum_scale_right, <- Sum_scale.
  apply Sum_ext. intros l _.
  rewrite values, scores, (Sum_ext n _ (fun l => exp (t * X O l))); [ring|].
  intros. now rewrite scores.
Qed.

(** The head may stand in a layer of 3, 4 or 5 rows. *)
Lemma run_maximum_head n m t X i j : (3 <= m <= 5)%nat -> X 1%nat j = 1 ->
  run_head n m 3 (maximum_head t) X i j =
  vector [0; 0; 1] i * soft_maximum t (map (X O) (seq 0 n)).
Proof.
  intros Hm one. assert (rows : m = 3%nat \/ m = 4%nat \/ m = 5%nat) by lia.
  rewrite (run_averaging_head n m 3 _ t 1), Rmult_1_l.
  - f_equal. now destruct i as [|[|[|[|i]]]].
  - lia.
  - intros l. destruct rows as [-> | [-> | ->]]; run_network; rewrite one; ring.
  - intros l. destruct rows as [-> | [-> | ->]]; run_network; ring.
  - intros [|[|p]]; now destruct i as [|[|[|[|i]]]].
Qed.

Lemma written_head_le m k Wo Wv Wk Wq c :
  Forall (Forall (Forall (fun w => - c <= w <= c))) [Wo; Wv; Wk; Wq] -> 0 <= c ->
  bounded_by (head_weights m k (Head (matrix Wo) (matrix Wv) (matrix Wk) (matrix Wq))) c.
Proof.
  rewrite !Forall_cons_iff. intros H Hc. unfold head_weights.
  rewrite !bounded_by_app, !bounded_by_entries.
  enough (L : forall W i j, Forall (Forall (fun w => - c <= w <= c)) W -> Rabs (matrix W i j) <= c)
    by (repeat split; intros i j _ _; now apply L).
  intros W i j HW. apply vector_le; [easy|].
  destruct (nth_in_or_default i W []) as [Hi | ->]; [|easy]. revert Hi. now apply Forall_forall.
Qed.

(** * How far the average is from the maximum *)

Lemma term_le_weights t xs a : In a xs -> exp (t * a) <= Sum_over xs (fun a => exp (t * a)).
Proof.
  intros (l & l' & ->)%in_split. rewrite Sum_over_app. cbn [Sum_over].
  assert (H : forall l, 0 <= Sum_over l (fun a => exp (t * a))).
  { clear. induction l as [|a l]; simpl; [|pose proof (exp_pos (t * a))]; lra. }
  pose proof (H l). pose proof (H l'). lra.
Qed.

(** The distance from any M to the average is the average of the distances. *)
Lemma shortfall t xs M : xs <> [] -> let A := Sum_over xs (fun a => exp (t * a)) in
  0 < A /\ (M - soft_maximum t xs) * A = Sum_over xs (fun a => (M - a) * exp (t * a)).
Proof.
  intros Hxs A. assert (HA : 0 < A).
  { destruct xs as [|a l]; [easy|].
    eapply Rlt_le_trans; [apply exp_pos | apply term_le_weights, in_eq]. }
  split; [easy|]. transitivity (M * A - Sum_over xs (fun a => a * exp (t * a))).
  - unfold soft_maximum. fold A. field. lra.
  - unfold A. clear. induction xs; simpl; lra.
Qed.

Lemma soft_maximum_between t xs low high : xs <> [] ->
  (forall a, In a xs -> low <= a <= high) -> low <= soft_maximum t xs <= high.
Proof.
  intros Hxs H. destruct (shortfall t xs low Hxs) as [HA L], (shortfall t xs high Hxs) as [_ U].
  assert (Sum_over xs (fun a => (low - a) * exp (t * a)) <= Sum_over xs (fun _ => 0)).
  { apply Sum_over_le. intros a Ha%H. pose proof (exp_pos (t * a)). nra. }
  assert (Sum_over xs (fun _ => 0) <= Sum_over xs (fun a => (high - a) * exp (t * a))).
  { apply Sum_over_le. intros a Ha%H. pose proof (exp_pos (t * a)). nra. }
  rewrite Sum_over_const in *. nra.
Qed.

Lemma soft_maximum_near t r' xs M : 0 <= t -> clear_maximum xs M ->
  (forall a, In a xs -> Rabs a <= 2 * r') ->
  0 <= M - soft_maximum t xs <= INR (length xs) * (4 * r' * exp (- (2 * t))).
Proof.
  intros Ht [HM gap] small. assert (Hxs : xs <> []) by now intros ->.
  pose proof (proj1 (Rabs_le_iff _ _) (small M HM)) as top.
  assert (0 <= 4 * r' * exp (- (2 * t))) as Hq by (pose proof (exp_pos (- (2 * t))); nra).
  split.
  - enough (- (2 * r') <= soft_maximum t xs <= M) by lra. apply soft_maximum_between; [easy|].
    intros a Ha. pose proof (gap a Ha). apply small, Rabs_le_iff in Ha. lra.
  - destruct (shortfall t xs M Hxs) as [HA E]. apply (Rmult_le_reg_r _ _ _ HA).
    rewrite E, Rmult_assoc, <- Sum_over_const. apply Sum_over_le. intros a Ha.
    apply Rle_trans with (4 * r' * exp (- (2 * t)) * exp (t * M));
      [|now apply Rmult_le_compat_l, term_le_weights].
    destruct (gap a Ha) as [-> | below]; [pose proof (exp_pos (t * M)); nra|].
    rewrite Rmult_assoc, <- exp_plus. apply small, Rabs_le_iff in Ha.
    apply Rmult_le_compat; [lra | left; apply exp_pos | lra | apply exp_monotone; nra].
Qed.

(** * The paper's t *)

Lemma exp_2_below_8 : exp 2 <= 8.
Proof.
  assert (H : exp (/ 16) <= 16 / 15).
  { pose proof (exp_ineq1_le (- / 16)) as H. rewrite exp_Ropp in H.
    pose proof (exp_pos (/ 16)). pose proof (Rinv_r (exp (/ 16))). nra. }
  assert (twice : forall x a, exp (x / 2) <= a -> exp x <= a * a).
  { intros x a Ha. replace x with (x / 2 + x / 2) at 1 by lra. rewrite exp_plus.
    pose proof (exp_pos (x / 2)). nra. }
  eapply Rle_trans; [do 5 apply twice; replace (2 / 2 / 2 / 2 / 2 / 2) with (/ 16) by lra|].
  - exact H.
  - lra.
Qed.

Lemma sqrt_INR_ge_1 n : (1 <= n)%nat -> 1 <= sqrt (INR n).
Proof. intros H%INR_ge_1. rewrite <- sqrt_1. now apply sqrt_le_1_alt. Qed.

Section Sharpness.
  Variables (n : nat) (r' P : R).
  Hypotheses (Hn : (1 <= n)%nat) (Hr : 1 <= r') (HP : 1 <= P).

  Let argument_large : 8 <= 8 * INR n * sqrt (INR n) * r' * P.
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof (sqrt_INR_ge_1 n Hn).
    assert (8 <= 8 * INR n * sqrt (INR n)) by nra.
    assert (8 <= 8 * INR n * sqrt (INR n) * r') by nra. nra.
  Qed.

  Lemma sharpness_ge_1 : 1 <= sharpness n r' P.
  Proof.
    unfold sharpness. enough (2 <= ln (8 * INR n * sqrt (INR n) * r' * P)) by lra.
    rewrite <- (ln_exp 2). apply ln_monotone; [apply exp_pos|]. pose proof exp_2_below_8. lra.
  Qed.

  Lemma soft_maximum_accurate xs M : length xs = n -> clear_maximum xs M ->
    (forall a, In a xs -> Rabs a <= 2 * r') ->
    M - 1 / (2 * P * sqrt (INR n)) <= soft_maximum (sharpness n r' P) xs <= M.
  Proof.
    intros size HM small. pose proof sharpness_ge_1.
    pose proof (soft_maximum_near (sharpness n r' P) r' xs M ltac:(lra) HM small) as near.
    replace (INR (length xs) * _) with (1 / (2 * P * sqrt (INR n))) in near; [lra|].
    replace (2 * sharpness n r' P) with (ln (8 * INR n * sqrt (INR n) * r' * P))
      by (unfold sharpness; lra).
    rewrite size, exp_Ropp, exp_ln by lra.
    pose proof (INR_ge_1 n Hn). pose proof (sqrt_INR_ge_1 n Hn). field. lra.
  Qed.
End Sharpness.
