(** The words that Lemmas 7, 14, 19 and 20 share: tokens, and separated sequences.

    N sequences are a function [X] from indices i < N to d × n matrices. *)

From Coq Require Import Reals List Permutation Lra Lia.
From Lemmaformer Require Import Model Lipschitz Sums Blocks Dot.
From Lemmaformer Require Export Separation.
Import ListNotations.
Open Scope R_scope.

(** * Facts about tokens *)

Lemma token_entry d X k i : (i < d)%nat -> vector (token d X k) i = X i k.
Proof.
  intros Hi. unfold vector, token.
  now rewrite (nth_indep _ 0 (column X k O)), map_nth, seq_nth by now rewrite ?map_length,
    ?seq_length.
Qed.

Lemma token_eq d X k Y l : token d X k = token d Y l <-> forall i, (i < d)%nat -> X i k = Y i l.
Proof.
  split.
  - intros E i Hi. now rewrite <- (token_entry d X), E, token_entry.
  - intros H. apply map_ext_in. intros i Hi%in_seq. apply H. lia.
Qed.

Lemma in_tokens_of d n X a : In a (tokens_of d n X) <-> exists k, (k < n)%nat /\ a = token d X k.
Proof.
  unfold tokens_of. rewrite in_map_iff. split.
  - intros (k & <- & Hk%in_seq). exists k. now split; [lia|].
  - intros (k & Hk & ->). exists k. split; [easy | apply in_seq; lia].
Qed.

(** * Facts about maps that are injective on the members of a list *)

Lemma NoDup_map_on {A B : Type} (f : A -> B) l :
  (forall a b, In a l -> In b l -> f a = f b -> a = b) -> NoDup l -> NoDup (map f l).
Proof.
  intros H. induction 1 as [|a l Ha _ IH]; constructor.
  - intros (b & E & Hb)%in_map_iff. apply H in E; [congruence | now right | now left].
  - apply IH. intros. apply H; auto using in_cons.
Qed.

Lemma Permutation_map_on {A B : Type} (f : A -> B) l l' :
  (forall a b, In a l -> In b l' -> f a = f b -> a = b) ->
  Permutation (map f l) (map f l') -> Permutation l l'.
Proof.
  intros H (m & E & Hm)%Permutation_map_inv. enough (l = m) as -> by now symmetry.
  assert (H' : forall a b, In a l -> In b m -> f a = f b -> a = b).
  { intros a b Ha Hb. apply H; [easy | now rewrite Hm]. }
  clear H Hm. revert m E H'. induction l as [|a l IH]; intros [|b m] E H; try easy.
  injection E as E1 E2. f_equal; [apply H | apply IH]; auto using in_eq, in_cons.
Qed.
