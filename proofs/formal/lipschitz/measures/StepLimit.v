(** Our rule for the step holds for every probability measure: [measure_rule_one_layer] and
    [measure_rule_all_layers]. Each layer is a limit of layers that see lists of tokens. *)

From Coq Require Import Reals List Lra Psatz.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures StepRule MeasureStepRule.
From Lemmaformer Require Import Dot Integrals AttentionLimit step_size.
Open Scope R_scope.

Theorem measure_rule_one_layer_holds : measure_rule_one_layer.
Proof.
  intros m Omega A eta mu D ball Hmu Heta rule diameter x x'.
  apply (stretch_in_the_limit m Omega (Attend A eta)); trivial.
  intros nu Hnu. now apply (step_rule_one_layer_holds m Omega A eta nu D).
Qed.

Lemma diameter_ball m (Omega : vec -> Prop) Delta z :
  Omega z -> diameter_le m Omega Delta -> in_a_ball m Omega.
Proof.
  intros Hz diameter. exists ((Delta + magnitude m z) ^ 2). intros x Hx.
  assert (magnitude m x <= euclid m x z + magnitude m z).
  { eapply Rle_trans; [right | apply magnitude_plus]. apply magnitude_ext. intros. ring. }
  generalize (diameter x z Hx Hz) (magnitude_nonneg m x). rewrite <- magnitude_square. nra.
Qed.

Lemma image_probability m Omega F mu : never_stretches m F -> probability_on m Omega mu ->
  probability_on m (fun z => exists y, Omega y /\ z = F y) (image_measure F mu).
Proof.
  intros short [total rules]. split; [easy|]. intros g h Hg Hh.
  assert (composed : forall f, lipschitz_on m (fun z => exists y, Omega y /\ z = F y) f ->
                     lipschitz_on m Omega (fun y => f (F y))).
  { intros f [L slope]. exists (Rabs L). intros y z Hy Hz.
    eapply Rle_trans; [apply slope; eauto|]. assert (0 <= euclid m (F y) (F z)) by apply sqrt_pos.
    generalize (short y z) (Rle_abs L) (Rabs_pos L). nra. }
  destruct (rules _ _ (composed g Hg) (composed h Hh)) as [linear monotone].
  split; [exact linear | intros below; apply monotone; eauto].
Qed.

Theorem measure_rule_all_layers_holds : measure_rule_all_layers.
Proof.
  intros m Delta ls. induction 1 as [|l ls rule _ IH]; intros Omega mu diameter Hmu.
  - split; [easy|]. intros x x'. apply Rle_refl.
  - assert (first : never_stretches m (measure_layer m l mu)).
    { destruct (support_inhabited m Omega mu Hmu) as [z Hz]. intros x x'.
      apply (stretch_in_the_limit m Omega); [now apply (diameter_ball m Omega Delta z) | easy |].
      intros nu Hnu. now apply (obedient_layer m Delta l Omega). }
    destruct (fun small => IH _ _ small (image_probability m Omega _ mu first Hmu)) as [each rest].
    + intros ? ? (y & Hy & ->) (z & Hz & ->). eapply Rle_trans; [apply first | now apply diameter].
    + split; [easy|]. intros x x'. eapply Rle_trans; [apply rest | apply first].
Qed.
