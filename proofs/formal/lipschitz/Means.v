(** Integrals against a context: they are linear, and on a probability measure monotone. *)

From Coq Require Import Reals List Lra Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Dot.
From Lemmaformer Require Export PointMass.
Import ListNotations.
Open Scope R_scope.

Lemma euclid_line x y : euclid 1 x y = Rabs (x O - y O).
Proof. rewrite <- sqrt_Rsqr_abs. unfold euclid, square, dot, Rsqr. simpl. f_equal. ring. Qed.

Lemma mean_ext mu g h : (forall y, g y = h y) -> mean mu g = mean mu h.
Proof. intros H. apply Sum_over_ext. intros. now rewrite H. Qed.

Lemma mean_plus mu g h : mean mu (fun y => g y + h y) = mean mu g + mean mu h.
Proof. unfold mean. induction mu; simpl; lra. Qed.

Lemma mean_minus mu g h : mean mu (fun y => g y - h y) = mean mu g - mean mu h.
Proof. unfold mean. induction mu; simpl; lra. Qed.

Lemma mean_scale mu c g : mean mu (fun y => c * g y) = c * mean mu g.
Proof. unfold mean. rewrite <- Sum_over_scale. apply Sum_over_ext. intros. ring. Qed.

Lemma mean_Sum mu m (g : nat -> vec -> R) :
  mean mu (fun y => Sum m (fun i => g i y)) = Sum m (fun i => mean mu (g i)).
Proof.
  induction m as [|m IH]; simpl; [|now rewrite mean_plus, IH].
  unfold mean. induction mu; simpl; lra.
Qed.

Lemma mean_push F mu g : mean (push F mu) g = mean mu (fun y => g (F y)).
Proof. apply Sum_over_map. Qed.

Lemma push_push F G mu : push G (push F mu) = push (fun y => G (F y)) mu.
Proof. apply map_map. Qed.

Lemma push_on (Omega Omega' : vec -> Prop) F mu :
  context_on Omega mu -> (forall y, Omega y -> Omega' (F y)) -> context_on Omega' (push F mu).
Proof.
  intros [H total] into. split; [|unfold push; now rewrite Sum_over_map].
  intros w z ([w' y] & [= <- <-] & [? ?]%H)%in_map_iff. auto.
Qed.

Section Probability.
  Variables (Omega : vec -> Prop) (mu : context).
  Hypothesis Hmu : context_on Omega mu.

  Lemma mean_const c : mean mu (fun _ => c) = c.
  Proof.
    transitivity (c * Sum_over mu fst); [|rewrite (proj2 Hmu); ring].
    rewrite <- Sum_over_scale. apply Sum_over_ext. intros. ring.
  Qed.

  Lemma mean_le g h : (forall y, Omega y -> g y <= h y) -> mean mu g <= mean mu h.
  Proof. intros H. apply Sum_over_le. intros [w y] [Hw Hy%H]%Hmu. simpl. nra. Qed.

  Lemma mean_abs_le g b : (forall y, Omega y -> Rabs (g y) <= b) -> Rabs (mean mu g) <= b.
  Proof.
    intros H. apply Rabs_le. split; [rewrite <- (mean_const (- b)) | rewrite <- (mean_const b)].
    all: apply mean_le; intros y Hy%H; split_Rabs; lra.
  Qed.

  Lemma mean_exp_pos g : 0 < mean mu (fun y => exp (g y)).
  Proof.
    destruct Hmu as [H total]. destruct mu as [|[w y] rest]; [simpl in total; lra|].
    apply Rplus_lt_le_0_compat; [apply Rmult_lt_0_compat, exp_pos; apply (H w y), in_eq|].
    eapply Rle_trans; [|apply Sum_over_le with (a := fun _ => 0)]; [rewrite Sum_over_const; lra|].
    intros [w' y'] Hin. left. apply Rmult_lt_0_compat, exp_pos. now apply (H w' y'), in_cons.
  Qed.

  (** An average under the weights e^(s y) is no larger than its terms. *)
  Lemma weighted_abs_le s g b : (forall y, Omega y -> Rabs (g y) <= b) ->
    Rabs (mean mu (fun y => exp (s y) * g y) / mean mu (fun y => exp (s y))) <= b.
  Proof.
    intros H. pose proof (mean_exp_pos s) as positive. apply Rabs_le.
    split; apply (Rmult_le_reg_r _ _ _ positive); unfold Rdiv.
    all: rewrite Rmult_assoc, Rinv_l, Rmult_1_r, <- mean_scale by lra.
    all: apply mean_le; intros y Hy%H; pose proof (exp_pos (s y)); split_Rabs; nra.
  Qed.
End Probability.
