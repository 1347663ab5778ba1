(** Our rule for the step of an attention layer, which needs no layerwise domain. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks Lipschitz PointMass.
Import ListNotations.
Open Scope R_scope.

(** F is 1-Lipschitz on R^m. *)
Definition never_stretches (m : nat) (F : vec -> vec) : Prop :=
  forall x x', euclid m (F x) (F x') <= euclid m x x'.

(** No two points of Omega are more than Δ apart. *)
Definition diameter_le (m : nat) (Omega : vec -> Prop) (Delta : R) : Prop :=
  forall y z, Omega y -> Omega z -> euclid m y z <= Delta.

(** One layer: η D² <= 8 suffices, where D is the diameter of the keys. *)
Definition step_rule_one_layer : Prop :=
  forall m Omega A eta mu D, context_on Omega mu -> 0 <= eta -> eta * D ^ 2 <= 8 ->
  (forall y z, Omega y -> Omega z -> euclid m (times m A y) (times m A z) <= D) ->
  never_stretches m (attend m A eta mu).

(** An MLP layer meets Lemma 1's bound, and an attention layer has 0 <= η <= 8/(|A|² Δ²). *)
Definition obeys_rule (m : nat) (Delta : R) (l : layer) : Prop :=
  match l with
  | Mlp k W _ tau => tau_allowed m k W tau
  | Attend A eta => 0 <= eta /\ forall v, eta * Delta ^ 2 * square m (times m A v) <= 8 * square m v
  end.

(** Each layer is 1-Lipschitz in the query, with the context that reaches it. *)
Fixpoint each_never_stretches (m : nat) (ls : list layer) (mu : context) : Prop :=
  match ls with
  | [] => True
  | l :: ls' => never_stretches m (run_layer m l mu) /\
                each_never_stretches m ls' (push (run_layer m l mu) mu)
  end.

(** All layers: one Δ, the diameter of the tokens before the first layer, serves at any depth. *)
Definition step_rule_all_layers : Prop :=
  forall m Delta ls, Forall (obeys_rule m Delta) ls ->
  forall Omega mu, diameter_le m Omega Delta -> context_on Omega mu ->
  each_never_stretches m ls mu /\ never_stretches m (run_layers m ls mu).

(** The 8 is sharp: with A = 1 and the tokens c and c + D, every η D² > 8 stretches. *)
Definition step_rule_is_sharp : Prop :=
  forall c D eta, 8 < eta * D ^ 2 ->
  ~ never_stretches 1 (attend 1 (fun _ _ => 1) eta [(/ 2, point c); (/ 2, point (c + D))]).
