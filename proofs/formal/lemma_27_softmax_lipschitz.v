(** Lemma 27: the softmax is Lipschitz, with the constant 1/2 in place of the printed 2.

    The absolute values in a row or a column of its Jacobian add up to at most 1/2. The
    mean-value theorem, in the direction of the two softmaxes' difference, does the rest.

    Stated in statements/minimax/Lemma27.v. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Norms lemma_24_softmax_norm lemma_25_softmax_jacobian.
From Lemmaformer Require Export Softmax.
Open Scope R_scope.

(** Two tied scores, moved apart to t and -t, have a ratio of at least 1 / (2 + 2 t). *)
Lemma near_tie K t : softmax_lipschitz K -> 0 < t -> 1 / 2 <= K * (1 + t).
Proof.
  intros HK Ht. set (sign (i : nat) := match i with O => 1 | _ => - 1 end).
  specialize (HK 2%nat (fun _ => 0) (fun i => t * sign i)).
  pose proof (exp_pos t). pose proof (exp_pos (- t)) as Low.
  set (moved := exp t / (exp t + exp (- t)) - 1 / 2).
  rewrite (norm2_ext 2 _ (fun i => moved * sign i)) in HK.
  2: { intros [| [| i]] Hi; [| | lia]; unfold softmax_of, softmax, moved; simpl;
         rewrite exp_0, Rmult_1_r; replace (t * -1) with (- t) by ring; field; lra. }
  rewrite (norm2_ext 2 (fun i => t * sign i - 0) (fun i => t * sign i)) in HK by (intros; ring).
  rewrite !norm2_scale, (Rabs_pos_eq t) in HK by lra.
  assert (0 < norm2 2 sign) by (apply sqrt_lt_R0; simpl; lra).
  assert (Ratio : moved <= K * t) by (pose proof (Rle_abs moved); nra).
  assert (Apart : (1 + 2 * t) * exp (- t) <= exp t).
  { replace (exp t) with (exp (2 * t) * exp (- t)) by (rewrite <- exp_plus; f_equal; ring).
    pose proof (exp_ineq1_le (2 * t)). nra. }
  assert (t / 2 <= moved * (1 + t)).
  { apply (Rmult_le_reg_r (exp t + exp (- t))); [lra |].
    replace (moved * _ * _) with ((exp t - exp (- t)) / 2 * (1 + t)) by (unfold moved; field; lra).
    lra. }
  apply (Rmult_le_reg_l t); nra.
Qed.

Theorem lemma_27_holds : lemma_27.
Proof.
  split; [exact softmax_half | split].
  - intros d x x'. pose proof (softmax_half d x x').
    pose proof (norm2_nonneg d (fun i => x' i - x i)). lra.
  - intros K HK. apply Rnot_lt_le. intros Small.
    pose proof (near_tie K (1 / 2 - K) HK ltac:(lra)). nra.
Qed.
