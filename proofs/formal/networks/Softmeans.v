(** Means and maxima over the tokens, and how far a softmax mean moves.

    If each score moves by at most d, and the values lie in [lo, hi], the mean moves by at
    most d (hi - lo) / 2. With the scores s * value, it is at most ln n / s below the largest. *)

From Coq Require Import Reals Lra Lia.
From Lemmaformer Require Import Model Written Fractions.
Open Scope R_scope.

(** * Sums *)

Lemma sum_le n a b : (forall k, (k < n)%nat -> a k <= b k) -> Sum n a <= Sum n b.
Proof. induction n as [|n IH]; intros H; cbn [Sum]; [lra|]. apply Rplus_le_compat; auto. Qed.

Lemma sum_ext n a b : (forall k, (k < n)%nat -> a k = b k) -> Sum n a = Sum n b.
Proof. intros H. apply Rle_antisym; apply sum_le; intros k K; rewrite (H k K); lra. Qed.

Lemma sum_linear n c a b : Sum n (fun k => c * a k + b k) = c * Sum n a + Sum n b.
Proof. induction n as [|n IH]; cbn [Sum]; rewrite ?IH; lra. Qed.

Lemma sum_scaled n c a : Sum n (fun k => c * a k) = c * Sum n a.
Proof. induction n as [|n IH]; cbn [Sum]; rewrite ?IH; lra. Qed.

Lemma sum_constant n c : Sum n (fun _ => c) = INR n * c.
Proof. induction n as [|n IH]; cbn [Sum]; rewrite ?IH, ?S_INR; simpl; lra. Qed.

Lemma sum_single n j a :
  Sum n (fun k => if Nat.eqb j k then a k else 0) = if Nat.ltb j n then a j else 0.
Proof.
  induction n as [|n IH]; [reflexivity|]. cbn [Sum]. rewrite IH.
  destruct (Nat.ltb_spec j n), (Nat.ltb_spec j (S n)), (Nat.eqb_spec j n); subst; try lia; lra.
Qed.

Lemma weights_above_one n s k : (k < n)%nat -> exp (s k) <= Sum n (fun k => exp (s k)).
Proof.
  intros K. apply Rle_trans with (Sum n (fun l => if Nat.eqb k l then exp (s l) else 0)).
  - rewrite sum_single, (proj2 (Nat.ltb_lt _ _) K). lra.
  - apply sum_le. intros l _. pose proof (exp_pos (s l)). destruct Nat.eqb; lra.
Qed.

Lemma weights_positive n s : (0 < n)%nat -> 0 < Sum n (fun k => exp (s k)).
Proof. intros N. exact (Rlt_le_trans _ _ _ (exp_pos _) (weights_above_one n s O N)). Qed.

(** * Maxima *)

Lemma token_max_ge n a k : (k < n)%nat -> a k <= token_max n a.
Proof.
  induction n as [|n IH]; intros K; [lia|]. cbn [token_max].
  destruct (Nat.eq_dec k n) as [->|D]; [apply Rmax_r|].
  apply Rle_trans with (2 := Rmax_l _ _), IH. lia.
Qed.

Lemma token_max_attained n a : (0 < n)%nat -> exists k, (k < n)%nat /\ token_max n a = a k.
Proof.
  intros N. enough (E : exists k, (k <= pred n)%nat /\ token_max n a = a k).
  { destruct E as (k & K & E). exists k. split; [lia|exact E]. }
  clear N. induction n as [|n (k & K & E)]; [now exists O|]. cbn [token_max]. unfold Rmax.
  destruct Rle_dec; [exists n|exists k]; split; trivial; lia.
Qed.

Lemma token_max_le n a b c : (0 < n)%nat ->
  (forall k, (k < n)%nat -> a k <= b k + c) -> token_max n a <= token_max n b + c.
Proof.
  intros N H. destruct (token_max_attained n a N) as (k & K & ->).
  pose proof (H k K). pose proof (token_max_ge n b k K). lra.
Qed.

Lemma token_max_shift n a b c : (0 < n)%nat ->
  (forall k, (k < n)%nat -> a k = b k + c) -> token_max n a = token_max n b + c.
Proof.
  intros N H.
  assert (token_max n a <= token_max n b + c /\ token_max n b <= token_max n a + - c); [|lra].
  split; apply (token_max_le _ _ _ _ N); intros k K; rewrite (H k K); lra.
Qed.

Lemma token_max_ext n a b :
  (0 < n)%nat -> (forall k, (k < n)%nat -> a k = b k) -> token_max n a = token_max n b.
Proof.
  intros N H. rewrite (token_max_shift n a b 0 N); [lra|]. intros k K. rewrite (H k K). lra.
Qed.

Lemma softmean_ext n s s' a a' : (forall k, (k < n)%nat -> s k = s' k) ->
  (forall k, (k < n)%nat -> a k = a' k) -> softmean n s a = softmean n s' a'.
Proof. intros S A. unfold softmean. f_equal; apply sum_ext; intros k K; now rewrite S, ?A. Qed.

Section Means.
  Variables (n : nat) (N : (0 < n)%nat).

  (** * A softmax mean is linear and monotone *)

  Lemma softmean_linear s c a b :
    softmean n s (fun k => c * a k + b k) = c * softmean n s a + softmean n s b.
  Proof.
    unfold softmean.
    rewrite (sum_ext _ _ (fun k => c * (exp (s k) * a k) + exp (s k) * b k)) by (intros; ring).
    rewrite sum_linear. unfold Rdiv. ring.
  Qed.

  Lemma softmean_constant s c : softmean n s (fun _ => c) = c.
  Proof.
    unfold softmean. rewrite (sum_ext _ _ (fun k => c * exp (s k))), sum_scaled by (intros; ring).
    pose proof (weights_positive n s N). field. lra.
  Qed.

  Lemma softmean_le s a b :
    (forall k, (k < n)%nat -> a k <= b k) -> softmean n s a <= softmean n s b.
  Proof.
    intros H. apply Rmult_le_compat_r; [now apply Rlt_le, Rinv_0_lt_compat, weights_positive|].
    apply sum_le. intros k K. apply Rmult_le_compat_l; [apply Rlt_le, exp_pos|auto].
  Qed.

  (** Both at once: the form in which the bounds below use them. *)
  Lemma softmean_below s a b c d :
    (forall k, (k < n)%nat -> a k <= c * b k + d) -> softmean n s a <= c * softmean n s b + d.
  Proof. intros H%(softmean_le s). now rewrite softmean_linear, softmean_constant in H. Qed.

  Lemma softmean_between s a lo hi :
    (forall k, (k < n)%nat -> lo <= a k <= hi) -> lo <= softmean n s a <= hi.
  Proof.
    intros H. rewrite <- (softmean_constant s lo), <- (softmean_constant s hi).
    split; apply softmean_le; apply H.
  Qed.

  Lemma softmean_shift s c a : softmean n (fun k => s k + c) a = softmean n s a.
  Proof.
    unfold softmean.
    rewrite (sum_ext _ _ (fun k => exp c * (exp (s k) * a k))) by (intros; rewrite exp_plus; ring).
    rewrite (sum_ext _ (fun k => exp (s k + c)) (fun k => exp c * exp (s k)))
      by (intros; rewrite exp_plus; ring).
    rewrite !sum_scaled. pose proof (weights_positive n s N). pose proof (exp_pos c). field. lra.
  Qed.

  Lemma softmean_uniform a : softmean n (fun _ => 0) a = token_mean n a.
  Proof.
    unfold softmean, token_mean. now rewrite exp_0, sum_scaled, sum_constant, Rmult_1_l, Rmult_1_r.
  Qed.

  Lemma softmean_values s a b e : (forall k, (k < n)%nat -> close (a k) (b k) e) ->
    close (softmean n s a) (softmean n s b) e.
  Proof.
    unfold close. intros H.
    assert (softmean n s a <= 1 * softmean n s b + e /\ softmean n s b <= 1 * softmean n s a + e);
      [split; apply softmean_below; intros k K%H|]; lra.
  Qed.

  (** * Moving the scores *)

  (** The values are on average at most half of their range from their mean. *)
  Lemma mean_deviation s a lo hi : (forall k, (k < n)%nat -> lo <= a k <= hi) ->
    softmean n s (fun k => Rabs (a k - softmean n s a)) <= (hi - lo) / 2.
  Proof.
    intros H. pose proof (softmean_between s a lo hi H) as M. set (m := softmean n s a) in *.
    destruct (Req_dec lo hi) as [E|E].
    { apply (softmean_between _ _ 0). intros k K%H. by_cases; lra. }
    (* |a - m| lies below its chord, which is linear in a. *)
    set (c := (hi + lo - 2 * m) / (hi - lo)).
    assert (C : c * (hi - lo) = hi + lo - 2 * m) by (unfold c; field; lra).
    clearbody c. assert (-1 <= c <= 1) by nra.
    apply Rle_trans with (c * m + (m - lo - c * lo)); [apply softmean_below; intros k K%H|].
    - clearbody m. by_cases; nra.
    - clearbody m. replace m with ((hi + lo - c * (hi - lo)) / 2) by lra.
      assert (0 <= c * c * (hi - lo)) by (apply Rmult_le_pos; nra). lra.
  Qed.

  Lemma weighted_sum_derivative s d a x m :
    derivable_pt_lim (fun x => Sum m (fun k => exp (s k + x * d k) * a k)) x
      (Sum m (fun k => exp (s k + x * d k) * (d k * a k))).
  Proof.
    induction m as [|m IH]; cbn [Sum]; [apply derivable_pt_lim_const|].
    apply (derivable_pt_lim_plus _ (fun x => exp (s m + x * d m) * a m) _ _ _ IH).
    replace (exp (s m + x * d m) * (d m * a m)) with (exp (s m + x * d m) * (0 + 1 * d m) * a m)
      by ring.
    apply (derivable_pt_lim_scal_right (fun x => exp (s m + x * d m))).
    apply (derivable_pt_lim_comp (fun x => s m + x * d m) exp); [|apply derivable_pt_lim_exp].
    apply (derivable_pt_lim_plus (fun _ => s m) (fun x => x * d m));
      [apply derivable_pt_lim_const|].
    apply (derivable_pt_lim_scal_right (fun x => x)), derivable_pt_lim_id.
  Qed.

  (** Along a line of scores, the mean moves at the covariance of the direction and the values. *)
  Lemma softmean_derivative s d a x : let scores x k := s k + x * d k in
    derivable_pt_lim (fun x => softmean n (scores x) a) x
      (softmean n (scores x) (fun k => d k * (a k - softmean n (scores x) a))).
  Proof.
    intros scores. pose proof (weights_positive n (scores x) N) as W.
    assert (One : forall x, Sum n (fun k => exp (s k + x * d k) * 1) =
      Sum n (fun k => exp (scores x k))).
    { intros y. apply sum_ext. intros k _. apply Rmult_1_r. }
    pose proof (derivable_pt_lim_div _ _ _ _ _ (weighted_sum_derivative s d a x n)
      (weighted_sum_derivative s d (fun _ => 1) x n)) as D. cbv beta in D. rewrite One in D.
    rewrite (softmean_ext n _ (scores x) (fun k => d k * _)
      (fun k => - softmean n (scores x) a * (d k * 1) + d k * a k)), softmean_linear
        by (intros; ring).
    eapply derivable_pt_lim_ext; cycle 1.
    - match type of D with _ -> derivable_pt_lim _ _ ?l => replace (_ + _) with l end.
      + apply D. lra.
      + unfold softmean, Rsqr, scores in *. field. lra.
    - intros y. unfold div_fct. now rewrite One.
  Qed.

  Theorem softmean_scores s s' a lo hi e :
    (forall k, (k < n)%nat -> lo <= a k <= hi) -> (forall k, (k < n)%nat -> close (s' k) (s k) e) ->
    close (softmean n s' a) (softmean n s a) (e * ((hi - lo) / 2)).
  Proof.
    intros A E. set (d k := s' k - s k).
    destruct (MVT_cor2 _ _ 0 1 Rlt_0_1 (fun x _ => softmean_derivative s d a x)) as (x & M & _).
    rewrite (softmean_ext n (fun k => s k + 1 * d k) s' a a),
      (softmean_ext n (fun k => s k + 0 * d k) s a a)
      in M by (intros; unfold d; ring).
    set (z k := s k + x * d k) in *. pose proof (mean_deviation z a lo hi A) as Dev.
    set (m := softmean n z a) in *. assert (0 <= e) by (destruct (E O N); lra).
    assert (softmean n z (fun k => d k * (a k - m)) <=
      e * softmean n z (fun k => Rabs (a k - m)) + 0).
    { apply softmean_below. intros k K%E. unfold close, d in *. clear - K. by_cases; nra. }
    assert (softmean n z (fun k => - e * Rabs (a k - m) + 0) <=
      softmean n z (fun k => d k * (a k - m))) as L.
    { apply softmean_le. intros k K%E. unfold close, d in *. clear - K. by_cases; nra. }
    rewrite softmean_linear, softmean_constant in L. unfold close. rewrite M. nra.
  Qed.

  (** * A steep mean is nearly the maximum *)

  Theorem softmean_steep steepness a : 0 < steepness ->
    close (softmean n (fun k => steepness * a k) a) (token_max n a) (ln (INR n) / steepness).
  Proof.
    intros P. set (s k := steepness * a k). set (top := token_max n a).
    pose proof (lt_0_INR n N) as Pn. pose proof (weights_positive n s N) as W.
    assert (Below : softmean n s a <= 0 * softmean n s a + top).
    { apply softmean_below. intros k K%(token_max_ge n a). unfold top. lra. }
    (* Average 1 + y <= exp y, at y = steepness * (top - a k) - ln n. *)
    assert (Tangent : softmean n s (fun k => - steepness * a k + (1 + steepness * top - ln (INR n)))
                      <= softmean n s (fun k => exp (steepness * top - s k - ln (INR n)))).
    { apply softmean_le. intros k _. apply Rle_trans with (2 := exp_ineq1_le _). unfold s. lra. }
    rewrite softmean_linear, softmean_constant in Tangent.
    assert (softmean n s (fun k => exp (steepness * top - s k - ln (INR n))) <= 1).
    { unfold softmean. rewrite (sum_ext _ _ (fun _ => exp (steepness * top) / INR n)), sum_constant.
      - destruct (token_max_attained n a N) as (k & K & E). unfold top. rewrite E.
        apply (Rmult_le_reg_r _ _ _ W). apply (weights_above_one n s) in K. fold (s k).
        field_simplify; lra.
      - intros k _. unfold Rminus. rewrite !exp_plus, !exp_Ropp, exp_ln by exact Pn.
        pose proof (exp_pos (s k)). field. lra. }
    assert (ln (INR n) = steepness * (ln (INR n) / steepness)) by (field; lra).
    set (e := ln (INR n) / steepness) in *. assert (top - softmean n s a <= e) by nra.
    unfold close. lra.
  Qed.
End Means.
