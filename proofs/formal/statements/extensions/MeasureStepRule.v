(** Our rule for the step of an attention layer, for every probability measure. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures StepRule.
Import ListNotations.
Open Scope R_scope.

(** One layer: η D² <= 8 suffices, where D is the diameter of the keys. *)
Definition measure_rule_one_layer : Prop :=
  forall m Omega A eta mu D, in_a_ball m Omega -> probability_on m Omega mu ->
  0 <= eta -> eta * D ^ 2 <= 8 ->
  (forall y z, Omega y -> Omega z -> euclid m (times m A y) (times m A z) <= D) ->
  never_stretches m (attend_to m A eta mu).

(** Each layer is 1-Lipschitz in the query, with the measure that reaches it. *)
Fixpoint no_layer_stretches (m : nat) (ls : list layer) (mu : measure) : Prop :=
  match ls with
  | [] => True
  | l :: ls' => never_stretches m (measure_layer m l mu) /\
                no_layer_stretches m ls' (image_measure (measure_layer m l mu) mu)
  end.

(** All layers: one Δ, the diameter of the tokens before the first layer, serves at any depth. *)
Definition measure_rule_all_layers : Prop :=
  forall m Delta ls, Forall (obeys_rule m Delta) ls ->
  forall Omega mu, diameter_le m Omega Delta -> probability_on m Omega mu ->
  no_layer_stretches m ls mu /\ never_stretches m (measure_layers m ls mu).
