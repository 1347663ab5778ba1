(** Lemma 1 of the slides: the layer x - τ Wᵀ ReLU(W x + b) is 1-Lipschitz if 0 <= τ <= 2/|W|².

    That statement is [lipschitz_lemma_1] in Lipschitz.v. The layer is a gradient step on a
    convex potential, and the bound on the step cannot be raised.

    Stated in statements/slides/SlidesLemma1.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums Blocks Dot.
From Lemmaformer Require Export SlidesLemma1.
Open Scope R_scope.

Theorem mlp_is_gradient_step_holds : mlp_is_gradient_step.
Proof.
  intros m k W b x. exists (times k (transpose W) (neurons m W b x)). split; [easy|].
  intros x' delta. rewrite adjoint. unfold mlp_potential, square, dot.
  induction k as [|k IH]; cbn [Sum]; [lra|].
  assert (one :
    forall z z', 0 <= Rmax z' 0 * Rmax z' 0 / 2 - Rmax z 0 * Rmax z 0 / 2 - Rmax z 0 * (z' - z)
                               <= (z' - z) * (z' - z) / 2).
  { clear. intros z z'. pose proof (pow2_ge_0 (z' - z)). unfold Rmax. repeat destruct Rle_dec; nra.
    }
  specialize (one (times m W x k + b k) (times m W x' k + b k)).
  replace (_ + b k - _) with (times m W delta k) in one
    by (unfold delta; rewrite times_minus; ring).
  unfold neurons, relu in *. lra.
Qed.

(** The difference of two outputs. *)
Lemma mlp_difference m k W b tau x x' i : mlp m k W b tau x i - mlp m k W b tau x' i =
  1 * (x i - x' i) - tau * times k (transpose W) (fun j =>
    neurons m W b x j - neurons m W b x' j) i.
Proof. rewrite times_minus. unfold mlp, neurons. ring. Qed.

(** A step along Wᵀ r does not lengthen δ, if |r|² <= <r, W δ>: the pull outweighs the push. *)
Lemma gradient_step m k W tau r delta : tau_allowed m k W tau ->
  square k r <= dot k r (times m W delta) ->
  square m (fun i => 1 * delta i - tau * times k (transpose W) r i) <= square m delta.
Proof.
  intros [Ht HW] pull. rewrite square_expand, adjoint. set (g := times k (transpose W) r).
  enough (push : tau * square m g <= 2 * square k r) by nra.
  pose proof (square_nonneg k (fun i => 2 * r i - tau * times m W g i)) as H.
  rewrite square_expand, <- adjoint in H. change (dot m g _) with (square m g) in H.
  specialize (HW g). nra.
Qed.

Theorem lipschitz_lemma_1_proved : lipschitz_lemma_1.
Proof.
  intros m k W b tau allowed x x'. apply sqrt_le_1_alt.
  rewrite (square_ext m _ _ (fun i _ => mlp_difference m k W b tau x x' i)).
  apply gradient_step; [easy|].
  (* A ReLU moves the same way as its input, and never further. *)
  apply Sum_le. intros j _. rewrite times_minus. unfold neurons, relu, Rmax.
  repeat destruct Rle_dec; nra.
Qed.

(** The bias |W v| keeps every neuron active at 0 and at v. *)
Theorem mlp_step_is_sharp_holds : mlp_step_is_sharp.
Proof.
  intros m k W tau v long. set (b := fun j => Rabs (times m W v j)). exists b, v, zeros.
  assert (origin : forall j, times m W zeros j = 0)
    by (intros; apply Sum_zero; intros; apply Rmult_0_r).
  set (g := times k (transpose W) (times m W v)).
  apply sqrt_lt_1_alt. split; [apply square_nonneg|].
  rewrite (square_ext m (fun i => v i - zeros i) v) by (intros; unfold zeros; ring).
  rewrite (square_ext m (fun i => _ - _) (fun i => 1 * v i - tau * g i)).
  - pose proof (square_nonneg m (fun i => 2 * v i - tau * g i)) as H. rewrite square_expand in *.
    replace (dot m v g) with (square k (times m W v)) in * by (symmetry; apply adjoint). lra.
  - intros i _. rewrite mlp_difference. f_equal; [unfold zeros; ring|]. f_equal.
    apply Sum_ext. intros j _. f_equal. unfold neurons, relu, b.
    rewrite origin, !Rmax_left; split_Rabs; lra.
Qed.
