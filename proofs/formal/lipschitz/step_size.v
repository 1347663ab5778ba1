(** Our rule for the step of an attention layer, which needs no layerwise domain.

    Attention reacts to how far its keys are from each other, not from 0. And all tokens of a
    context pass through one 1-Lipschitz map, so they cannot spread. Contexts have finitely many
    tokens.

    Stated in statements/extensions/StepRule.v. *)

From Coq Require Import Reals List Lra Psatz.
From Lemmaformer Require Import Model Lipschitz Sums Dot Means KeyVariance lemma_01_mlp.
From Lemmaformer Require Export StepRule.
Import ListNotations.
Open Scope R_scope.

Lemma extreme_members {A : Type} (g : A -> R) l : l <> [] ->
  exists low high, In low l /\ In high l /\ forall a, In a l -> g low <= g a <= g high.
Proof.
  induction l as [|a [|b l] IH]; [easy | |]; intros _.
  - exists a, a. repeat apply conj; try apply in_eq. intros ? [<- | []]. lra.
  - destruct IH as (low & high & Hlow & Hhigh & H); [easy|].
    exists (if Rle_dec (g a) (g low) then a else low), (if Rle_dec (g high) (g a) then a else high).
    repeat apply conj; try (destruct Rle_dec; auto using in_eq, in_cons).
    all: intros c [<- | ?%H]; repeat destruct Rle_dec; lra.
Qed.

(** In each direction, the keys are close to the midpoint of the two outermost. *)
Lemma close_keys_never_stretch m Omega A eta mu : context_on Omega mu -> 0 <= eta ->
  (forall y z, Omega y -> Omega z -> eta * square m (fun i => times m A y i - times m A z i)
    <= 8) ->
  never_stretches m (attend m A eta mu).
Proof.
  intros [on total] Heta close x x'.
  apply (attention_never_stretches (fun y => exists w, In (w, y) mu)); trivial.
  { split; [|easy]. intros w y Hin. split; [apply (on w y Hin) | now exists w]. }
  intros w. set (k y := dot m w (times m A y)).
  destruct (extreme_members (fun p => k (snd p)) mu)
    as ([wa a] & [wb b] & [_ Ha]%on & [_ Hb]%on & between).
  { intros ->. simpl in total. lra. }
  exists ((k a + k b) / 2). intros y [wy Hy%between]. cbn [snd] in Hy. fold (k y).
  pose proof (dot_square_le m w (fun i => times m A b i - times m A a i)) as H.
  rewrite dot_minus_right in H. fold (k a) (k b) in H.
  pose proof (close b a Hb Ha). pose proof (square_nonneg m w).
  assert (eta * (k b - k a) ^ 2 <= 8 * square m w) by nra.
  assert (4 * (k y - (k a + k b) / 2) ^ 2 <= (k b - k a) ^ 2) by nra. nra.
Qed.

Lemma squared_distance_le m y z D : euclid m y z <= D -> 0 <= square m (fun i => y i - z i)
  <= D ^ 2.
Proof.
  change (euclid m y z) with (magnitude m (fun i => y i - z i)). rewrite <- magnitude_square.
  pose proof (magnitude_nonneg m (fun i => y i - z i)). nra.
Qed.

Theorem step_rule_one_layer_holds : step_rule_one_layer.
Proof.
  intros m Omega A eta mu D Hmu Heta rule diameter.
  apply (close_keys_never_stretch m Omega); trivial.
  intros y z Hy Hz. pose proof (squared_distance_le _ _ _ _ (diameter y z Hy Hz)). nra.
Qed.

Lemma obedient_layer m Delta l Omega mu : obeys_rule m Delta l -> diameter_le m Omega Delta ->
  context_on Omega mu -> never_stretches m (run_layer m l mu).
Proof.
  destruct l as [k W b tau | A eta]; intros rule diameter Hmu;
    [exact (lipschitz_lemma_1_proved m k W b tau rule)|].
  destruct rule as [Heta rule]. apply (close_keys_never_stretch m Omega); trivial. intros y z Hy Hz.
  rewrite <- (square_ext m _ _ (fun i _ => times_minus m A y z i)).
  pose proof (squared_distance_le _ _ _ _ (diameter y z Hy Hz)) as near.
  set (v := fun i => y i - z i) in *.
  change (eta * square m (times m A v) <= 8).
  destruct (Rle_lt_dec (Delta ^ 2) 0) as [zero | positive].
  - replace (square m (times m A v)) with 0; [lra|]. symmetry. apply Sum_zero. intros i _.
    pose proof (dot_square_le m (A i) v : times m A v i ^ 2 <= _) as H.
    replace (square m v) with 0 in H by lra. clear - H. nra.
  - specialize (rule v). nra.
Qed.

Theorem step_rule_all_layers_holds : step_rule_all_layers.
Proof.
  intros m Delta ls. induction 1 as [|l ls rule _ IH]; intros Omega mu diameter Hmu.
  - split; [easy|]. intros x x'. apply Rle_refl.
  - pose proof (obedient_layer m Delta l Omega mu rule diameter Hmu) as first.
    destruct (IH (fun z => exists y, Omega y /\
      z = run_layer m l mu y) (push (run_layer m l mu) mu))
      as [each rest].
    + intros ? ? (y & Hy & ->) (z & Hz & ->). eapply Rle_trans; [apply first | now apply diameter].
    + apply (push_on Omega); eauto.
    + split; [easy|]. intros x x'. eapply Rle_trans; [apply rest | apply first].
Qed.

Theorem step_rule_is_sharp_holds : step_rule_is_sharp.
Proof.
  intros c D eta long never. destruct (two_tokens_stretch 1 eta c (c + D)) as (x & x' & H); [lra|].
  specialize (never x x'). lra.
Qed.
