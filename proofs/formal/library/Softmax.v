(** The softmax of a vector: its range, its length, its Jacobian and its Lipschitz constant. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Norms.
From Lemmaformer Require Export Lemma24 Lemma25 Lemma27.
Open Scope R_scope.

(** * Weights that are positive and add up to 1 *)

Lemma softmax_of_total d x : (1 <= d)%nat -> Sum d (softmax_of d x) = 1.
Proof. apply softmax_total. Qed.

Lemma softmax_of_range d x i : (i < d)%nat -> 0 <= softmax_of d x i <= 1.
Proof.
  assert (Positive : forall k, (k < d)%nat -> 0 <= softmax_of d x k).
  { intros k Hk. left. apply softmax_pos. lia. }
  intros Hi. split; auto. rewrite <- (softmax_of_total d x) by lia. now apply term_le_Sum.
Qed.

(** A weight is at most the exponential of its score's lead over any other. *)
Lemma softmax_of_le_exp d x i k : (k < d)%nat -> softmax_of d x i <= exp (x i - x k).
Proof.
  intros Hk. unfold softmax_of, softmax, Rminus. rewrite exp_plus, exp_Ropp.
  apply Rmult_le_compat_l, Rinv_le_contravar; auto using Rlt_le, exp_pos.
  apply (term_le_Sum d k (fun l => exp (x l))); auto using Rlt_le, exp_pos.
Qed.

(** A softmax mean lies between any bounds of its values. *)
Lemma softmax_mean_between d x v low high : (1 <= d)%nat ->
  (forall i, (i < d)%nat -> low <= v i <= high) ->
  low <= Sum d (fun i => softmax_of d x i * v i) <= high.
Proof.
  intros Hd Range.
  assert (Constant : forall c, c = Sum d (fun i => softmax_of d x i * c))
    by (intros; rewrite Sum_scale_right, softmax_of_total by easy; ring).
  split; [rewrite (Constant low) | rewrite (Constant high)]; apply Sum_le; intros i Hi.
  all: apply Rmult_le_compat_l; [now apply softmax_of_range | now apply Range].
Qed.

(** * Its length *)

Theorem softmax_norm_le_1 d x : norm2 d (softmax_of d x) <= 1.
Proof.
  apply le_of_squares; [lra |]. rewrite norm2_square, pow1.
  destruct (Nat.eq_dec d 0) as [-> | Hd]; [simpl; lra |].
  rewrite <- (softmax_of_total d x) by lia. apply Sum_le. intros i Hi.
  pose proof (softmax_of_range d x i Hi). nra.
Qed.

Theorem softmax_frobenius_le d n A : frobenius d n (softmax d A) <= sqrt (INR n).
Proof.
  rewrite frobenius_by_columns, <- (Rmult_1_r (sqrt _)).
  apply norm2_le_const; [lra |]. intros j _. rewrite Rabs_norm2.
  apply (softmax_norm_le_1 d (fun k => A k j)).
Qed.

(** * Its derivative along a line *)

Lemma Sum_unit_vector d j a : (j < d)%nat -> Sum d (fun k => unit_vector j k * a k) = a j.
Proof.
  intros Hj. unfold unit_vector. rewrite (Sum_single d j); auto.
  - destruct Nat.eq_dec; [ring | easy].
  - intros k _ Hk. destruct Nat.eq_dec; [easy | ring].
Qed.

Lemma Sum_derivative d (f : nat -> R -> R) f' t :
  (forall k, (k < d)%nat -> derivable_pt_lim (f k) t (f' k)) ->
  derivable_pt_lim (fun t => Sum d (fun k => f k t)) t (Sum d f').
Proof.
  intros H. induction d as [| d IH]; [apply derivable_pt_lim_const |].
  apply (derivable_pt_lim_plus _ (f d)); auto.
Qed.

Lemma exp_derivative a b t :
  derivable_pt_lim (fun t => exp (a + t * b)) t (exp (a + t * b) * b).
Proof.
  apply (derivable_pt_lim_comp (fun t => a + t * b) exp); [| apply derivable_pt_lim_exp].
  intros e He. exists (mkposreal 1 Rlt_0_1). intros h Hh _.
  replace (_ - b) with 0 by (field; easy). now rewrite Rabs_R0.
Qed.

(** The derivative along any line, in the direction [v], is the Jacobian times [v]. *)
Lemma softmax_along_line d x v i t : (i < d)%nat ->
  derivable_pt_lim (fun t => softmax_of d (fun k => x k + t * v k) i) t
    (times d (softmax_jacobian (softmax_of d (fun k => x k + t * v k))) v i).
Proof.
  intros Hi. set (p k := exp (x k + t * v k)).
  assert (Total : 0 < Sum d p) by (apply Sum_exp_pos; lia).
  replace (times _ _ _ _)
    with ((p i * v i * Sum d p - Sum d (fun k => p k * v k) * p i) / (Sum d p)²).
  - apply (derivable_pt_lim_div (fun t => exp (x i + t * v i))
                                (fun t => Sum d (fun k => exp (x k + t * v k)))).
    + apply exp_derivative.
    + apply (Sum_derivative d (fun k t => exp (x k + t * v k))). intros. apply exp_derivative.
    + now apply Rgt_not_eq.
  - symmetry. unfold times, softmax_jacobian, softmax_of, softmax. fold p.
    rewrite (Sum_ext d _ (fun k => unit_vector i k * (p i * v k / Sum d p)
                                   - p i / (Sum d p)² * (p k * v k))).
    + rewrite Sum_minus, Sum_unit_vector, Sum_scale by easy. unfold Rsqr. field. lra.
    + intros k _. fold (p i) (p k). unfold Rsqr. field. lra.
Qed.

Lemma softmax_of_ext d x x' i : (forall k, x k = x' k) -> softmax_of d x i = softmax_of d x' i.
Proof.
  intros H. unfold softmax_of, softmax. rewrite H. f_equal. apply Sum_ext. intros. now rewrite H.
Qed.

(** * The Lipschitz constant 1/2 *)

Lemma jacobian_symmetric y i j : softmax_jacobian y i j = softmax_jacobian y j i.
Proof.
  unfold softmax_jacobian, unit_vector. do 2 destruct Nat.eq_dec; subst; try easy; ring.
Qed.

(** Row i adds up to 2 y_i (1 - y_i). *)
Lemma jacobian_row_sum d x i : (i < d)%nat ->
  Sum d (fun j => Rabs (softmax_jacobian (softmax_of d x) i j)) <= 1 / 2.
Proof.
  intros Hi. pose proof (softmax_of_range d x) as Range. set (y := softmax_of d x) in *.
  rewrite (Sum_ext d _ (fun j => unit_vector i j * (y i - 2 * y i ^ 2) + y i * y j)).
  - rewrite Sum_plus, (Sum_unit_vector d i (fun _ => _)), Sum_scale by easy.
    replace (Sum d y) with 1 by (symmetry; apply softmax_of_total; lia).
    pose proof (pow2_ge_0 (y i - 1 / 2)). lra.
  - intros j Hj. pose proof (Range i Hi). pose proof (Range j Hj).
    unfold softmax_jacobian, unit_vector. destruct Nat.eq_dec as [-> | _]; split_Rabs; nra.
Qed.

(** a^T J v, for a symmetric matrix with small rows, from |a v| <= a^2 + v^2 / 4. *)
Lemma form_bound d (J : mat) a v :
  (forall i j, J i j = J j i) ->
  (forall i, (i < d)%nat -> Sum d (fun j => Rabs (J i j)) <= 1 / 2) ->
  Sum d (fun i => a i * times d J v i) <= norm2 d a ^ 2 / 2 + norm2 d v ^ 2 / 8.
Proof.
  intros Symmetric Rows.
  set (weighted b := Sum d (fun i => Sum d (fun j => b i ^ 2 * Rabs (J i j)))).
  assert (Half : forall b, weighted b <= 1 / 2 * norm2 d b ^ 2).
  { intros b. rewrite norm2_square, <- Sum_scale. apply Sum_le. intros i Hi.
    rewrite Sum_scale. specialize (Rows i Hi). nra. }
  apply Rle_trans with (weighted a + 1 / 4 * weighted v).
  - unfold weighted at 2. rewrite Sum_swap, <- Sum_scale. unfold weighted. rewrite <- Sum_plus.
    apply Sum_le. intros i _. unfold times. rewrite <- !Sum_scale, <- Sum_plus.
    apply Sum_le. intros j _. rewrite (Symmetric j i).
    pose proof (pow2_ge_0 (a i - v j / 2)). pose proof (pow2_ge_0 (a i + v j / 2)).
    split_Rabs; nra.
  - pose proof (Half a). pose proof (Half v). lra.
Qed.

Lemma softmax_half : softmax_lipschitz (1 / 2).
Proof.
  intros d x x'. set (a i := softmax_of d x' i - softmax_of d x i). set (v i := x' i - x i).
  set (y t := softmax_of d (fun k => x k + t * v k)).
  destruct (MVT_cor2 (fun t => Sum d (fun i => a i * y t i))
              (fun t => Sum d (fun i => a i * times d (softmax_jacobian (y t)) v i)) 0 1 Rlt_0_1)
    as (t & Mean & _).
  { intros t _. apply (Sum_derivative d (fun i t => a i * y t i)). intros i Hi.
    now apply derivable_pt_lim_scal, softmax_along_line. }
  rewrite <- Sum_minus, (Sum_ext d _ (fun i => a i ^ 2)), <- norm2_square in Mean.
  - pose proof (form_bound d _ a v (jacobian_symmetric (y t)) (jacobian_row_sum d _)).
    pose proof (norm2_nonneg d v). apply le_of_squares; lra.
  - intros i _. unfold y.
    rewrite (softmax_of_ext d _ x'), (softmax_of_ext d (fun k => x k + 0 * v k) x)
      by (intros; unfold v; ring).
    unfold a. ring.
Qed.

(** The same for matrices, column by column. *)
Lemma softmax_matrix_half d n A A' :
  frobenius d n (difference (softmax d A') (softmax d A))
  <= 1 / 2 * frobenius d n (difference A' A).
Proof.
  rewrite !frobenius_by_columns, <- (Rabs_pos_eq (1 / 2)), <- norm2_scale by lra.
  apply norm2_mono. intros j _. rewrite Rabs_norm2. eapply Rle_trans; [| apply Rle_abs].
  apply (softmax_half d (fun k => A k j) (fun k => A' k j)).
Qed.
