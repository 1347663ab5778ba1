(** The conclusions of Theorems 1 and 2 say what they seem to say, and can fail. *)

From Coq Require Import Reals List Lra Lia.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Theorems RealFacts MeanError.
Import ListNotations.
Open Scope R_scope.

(** * Sizes *)

Theorem choose_is_pascal : map (choose 4) [0; 1; 2; 3; 4; 5]%nat = [1; 4; 6; 4; 1; 0]%nat.
Proof. reflexivity. Qed.

(** The printed sizes force exactly n attention layers. *)
Theorem printed_length d n s gamma c eps copies extra exponent T : (1 <= n)%nat ->
  printed_sizes d n s gamma c eps copies extra exponent T -> length (stages T) = n.
Proof.
  intros Hn (_ & Sizes & _).
  assert (Length : forall a b, pairs_le a b -> length a = length b) by (induction 1; simpl; auto).
  apply Length in Sizes. unfold attention_sizes, attentions in Sizes.
  rewrite !map_length, app_length, repeat_length in Sizes. simpl in Sizes. lia.
Qed.

(** * Integrals *)

(** In one variable, [integral_le] is the inequality for the Riemann integral. *)
Theorem integral_le_line g I X v : is_RInt g 0 1 I ->
  integral_le (positions 1 1) (fun X => g (X O O)) X v <-> I <= v.
Proof.
  intros HI. simpl. split.
  - intros (h & area & Hh & Hv & Below). apply Rle_trans with area; [|easy].
    apply (is_RInt_le g h 0 1); auto; [lra|]. intros. apply Below. lra.
  - intros Hv. exists g, I. repeat split; trivial. intros. apply Rle_refl.
Qed.

(** In any number of variables, the integral of a function above a is at least a. *)
Theorem integral_le_lower l g a X v : (forall Y, a <= g Y) -> integral_le l g X v -> a <= v.
Proof.
  intros Above. revert X v. induction l as [|p l IH]; intros X v; simpl; [apply Rle_trans, Above|].
  intros (h & area & Hh & Hv & Below). apply Rle_trans with area; [|easy].
  apply (is_RInt_le (fun _ => a) h 0 1); auto using integral_of_constant; [lra|].
  intros x Hx. eapply IH, Below. lra.
Qed.

(** * Errors *)

(** No network is within eps < 1 of itself plus 1: not in the mean, and so not uniformly. *)
Theorem errors_can_fail d n t T eps : (1 <= d)%nat -> (1 <= n)%nat -> 0 < t -> 0 < eps < 1 ->
  let f X p q := run T X p q + 1 in
  ~ mean_error_le d n t T f eps /\ ~ uniform_error_le d n T f eps.
Proof.
  intros Hd Hn Ht Heps f.
  enough (Mean : ~ mean_error_le d n t T f eps).
  { split; [easy|]. intros Uniform. apply Mean, mean_error_le_uniform; [lra | easy]. }
  intros Mean. apply (Rlt_not_le (power 1 t) (power eps t)).
  - rewrite !power_Rpower by lra. now apply Rlt_Rpower_l.
  - eapply integral_le_lower, (Mean O O); trivial. intros Y. apply power_le_base; [lra|].
    unfold f. split_Rabs; lra.
Qed.
