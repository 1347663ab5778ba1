(** Linear forms over numbered neurons. The number 1 stands for the constant 1. *)

From Coq Require Import QArith Reals List Lra Bool FMapPositive.
From Lemmaformer Require Import Fractions.
Import ListNotations.
Open Scope R_scope.

(** Neurons with their weights, by rising number. *)
Definition form := list (positive * Q).

Fixpoint value (v : positive -> R) (f : form) : R :=
  match f with [] => 0 | (k, w) :: rest => Q2R w * v k + value v rest end.

Definition constant (c : Q) : form := if is_zero c then [] else [(1%positive, c)].
Definition alone (k : positive) : form := [(k, 1%Q)].

Fixpoint add (f : form) : form -> form :=
  match f with
  | [] => fun g => g
  | (k, a) :: f' => fix add_f g :=
      match g with
      | [] => f
      | (l, b) :: g' =>
          match Pos.compare k l with
          | Lt => (k, a) :: add f' g
          | Gt => (l, b) :: add_f g'
          | Eq => let c := qadd a b in if is_zero c then add f' g' else (k, c) :: add f' g'
          end
      end
  end.

Definition scale (w : Q) (f : form) : form :=
  if is_one w then f else if is_zero w then [] else map (fun e => (fst e, qmul w (snd e))) f.

Definition subtract (f g : form) : form := add f (map (fun e => (fst e, - snd e)%Q) g).

Definition same_form (f g : form) : bool := forallb (fun e => is_zero (snd e)) (subtract f g).

Lemma value_constant v c : value v (constant c) = Q2R c * v 1%positive.
Proof. unfold constant. destruct is_zero eqn:E; to_reals; cbn [value]; rewrite ?E; lra. Qed.

Lemma value_alone v k : value v (alone k) = v k.
Proof. cbn [value alone]. to_reals. lra. Qed.

Lemma value_add v f g : value v (add f g) = value v f + value v g.
Proof.
  revert g. induction f as [|[k a] f IHf]; intros g; [simpl; lra|].
  induction g as [|[l b] g IHg]; [simpl; lra|]. cbn [add] in *.
  destruct (Pos.compare_spec k l) as [->|_|_].
  - destruct is_zero eqn:E; cbn [value]; rewrite IHf; to_reals; nra.
  - cbn [value]. rewrite IHf. cbn [value]. lra.
  - cbn [value] in *. rewrite IHg. lra.
Qed.

Lemma value_scale v w f : value v (scale w f) = Q2R w * value v f.
Proof.
  unfold scale. destruct is_one eqn:E; [to_reals; rewrite E; lra|clear E].
  destruct is_zero eqn:E; [to_reals; rewrite E; simpl; lra|clear E].
  induction f as [|[k a] f IH]; cbn [map value fst snd]; to_reals; rewrite ?IH; lra.
Qed.

Lemma value_subtract v f g : value v (subtract f g) = value v f - value v g.
Proof.
  unfold subtract. rewrite value_add.
  induction g as [|[k a] g IH]; cbn [map value fst snd]; to_reals; lra.
Qed.

#[export] Hint Rewrite value_constant value_alone value_add value_scale value_subtract : reals.

Lemma same_form_value v f g : same_form f g = true -> value v f = value v g.
Proof.
  unfold same_form. intros H. apply Rminus_diag_uniq. rewrite <- value_subtract.
  induction (subtract f g) as [|[k a] l IH]; [reflexivity|].
  cbn [forallb value snd] in *. apply andb_prop in H as [A L].
  rewrite (IH L), (is_zero_true _ A). lra.
Qed.

(** * Looking neurons up *)

Definition index {A} (l : list (positive * A)) : PositiveMap.t A :=
  fold_right (fun e => PositiveMap.add (fst e) (snd e)) (PositiveMap.empty A) l.

Lemma index_In {A} (l : list (positive * A)) k a :
  PositiveMap.find k (index l) = Some a -> In (k, a) l.
Proof.
  induction l as [|[m b] l IH]; simpl; [now rewrite PositiveMap.gempty|].
  destruct (Pos.eq_dec k m) as [->|N].
  - rewrite PositiveMap.gss. intros [= ->]. now left.
  - rewrite PositiveMap.gso by exact N. intros H. right. exact (IH H).
Qed.

(** * The least value of a form, when each neuron has a range *)

Definition ranges := list (positive * span).

Definition respects (v : positive -> R) (l : ranges) : Prop :=
  Forall (fun e => within (snd e) (v (fst e))) l.

Fixpoint least (known : PositiveMap.t span) (f : form) : option Q :=
  match f with
  | [] => Some 0%Q
  | (k, w) :: rest =>
      match PositiveMap.find k known, least known rest with
      | Some s, Some b => Some (qadd (w * if Qle_bool 0 w then low s else high s) b)
      | _, _ => None
      end
  end.

Definition at_least (known : PositiveMap.t span) (b : Q) (f : form) : bool :=
  match least known f with Some a => Qle_bool b a | None => false end.

Lemma at_least_value v l b f :
  respects v l -> at_least (index l) b f = true -> Q2R b <= value v f.
Proof.
  intros L. unfold at_least. destruct least as [a|] eqn:E; [|discriminate].
  intros H%at_most. apply (Rle_trans _ _ _ H). clear H. revert a E.
  induction f as [|[k w] f IH]; intros a; cbn [least value].
  - intros [= <-]. to_reals. lra.
  - destruct PositiveMap.find as [s|] eqn:F; [|discriminate].
    destruct least as [c|]; [|discriminate]. specialize (IH c eq_refl).
    apply index_In, (proj1 (Forall_forall _ _) L) in F. unfold within in F; cbn [fst snd] in F.
    intros E. replace a with (qadd (w * if Qle_bool 0 w then low s else high s) c) by congruence.
    clear E. destruct Qle_bool eqn:W; to_reals; nra.
Qed.
