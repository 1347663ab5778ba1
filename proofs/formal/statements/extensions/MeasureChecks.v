(** Checks that the measures of LipschitzMeasures.v, and the processes of Lemmas 22 and 23, exist. *)

From Coq Require Import Reals List.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Lipschitz LipschitzMeasures PointMass.
From Lemmaformer Require Import Processes Lemma22 Lemma23.
Open Scope R_scope.

(** The interval [0, 1], and the uniform measure on it. *)
Definition unit_segment (y : vec) : Prop := 0 <= y O <= 1.
Definition uniform_context : measure := fun g => RInt (fun t => g (point t)) 0 1.

Definition uniform_is_a_context : Prop := probability_on 1 unit_segment uniform_context.

(** Some Lipschitz function tells it from any list of tokens. *)
Definition uniform_is_no_list : Prop :=
  forall mu, context_on unit_segment mu ->
  exists g, lipschitz_on 1 unit_segment g /\ uniform_context g <> mean mu g.

(** There are m independent normals. The largest of finitely many forms of them has a mean, and
    the forms are a sub-Gaussian process for the Euclidean distance. *)
Definition gaussian_processes_exist : Prop :=
  forall m, exists E : expectation vec, independent_normals E (fun g => g) m /\
    (forall forms, exists mean, expects E (fun g => largest_size (fun a => dot m a g) forms) mean) /\
    sub_gaussian_process E (dot m) (euclid m).
